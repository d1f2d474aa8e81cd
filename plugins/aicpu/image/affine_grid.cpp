#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "common/parallel.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

// Where a pixel lies on an axis that runs from -1 to 1.
double GridCoordinate(int64_t pixel, int64_t size, bool aligns_corners) {
  const auto index = static_cast<double>(pixel);
  if (!aligns_corners) return (2 * index + 1) / static_cast<double>(size) - 1;
  return size > 1 ? 2 * index / static_cast<double>(size - 1) - 1 : -1;
}

}  // namespace

void AffineGrid(const KernelContext& context) {
  const Dims size = context.Input(1).elements<int64_t>();
  if (size.size() != 4 && size.size() != 5) Fail("size is ", size, "; wanted N, C and two or three sizes");
  const Dims image = size.subspan(2);
  const int64_t rank = std::ssize(image);
  ExpectDims(context.Input(0), "theta", Ints{size[0], rank, rank + 1});
  Ints dims{size[0]};
  dims.Append(image);
  dims.Append(rank);

  const bool aligns_corners = Flag(context.node(), "align_corners");
  const Elements<double> theta(context.Input(0));
  const OutputElements<double> grid(context.Output(0, dims));
  const int64_t points = Product(image);
  ParallelFor(context.pool(), size[0] * points, rank * rank, [&](int64_t point) {
    const Ints pixel = Unravel(point % points, image);
    for (int64_t i = 0; i < rank; ++i) {
      const double* row = theta.data() + (point / points * rank + i) * (rank + 1);
      double sum = row[rank];
      // A point lists its innermost coordinate first.
      for (int64_t axis = 0; axis < rank; ++axis) {
        sum += row[rank - 1 - axis] * GridCoordinate(pixel[axis], image[axis], aligns_corners);
      }
      grid[point * rank + i] = sum;
    }
  });
}

}  // namespace mortise::aicpu
