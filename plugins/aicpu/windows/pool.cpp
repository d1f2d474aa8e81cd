#include <algorithm>
#include <cmath>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "common/order.hpp"
#include "common/parallel.hpp"
#include "mortise/kernel.hpp"
#include "windows/window.hpp"

namespace mortise::aicpu {
namespace {

Window PoolingWindow(Node node, Value x) {
  ExpectMinRank(x, "X", 3);
  Window window(node, x.dims().subspan(2), node.IntsAttr("kernel_shape"));
  window.Slide(node);
  return window;
}

struct Pooling {
  explicit Pooling(const KernelContext& context)
      : pool(context.pool()),
        window(PoolingWindow(context.node(), context.Input(0))),
        dims(window.OutputDims(context.Input(0).dim(0), context.Input(0).dim(1))),
        planes(dims[0] * dims[1]),
        pixels(Product(window.image)),
        positions(Product(window.positions)) {}

  // Calls visit(output offset, input offset) for each pixel of each window. A window sees its pixels in order.
  template <class Visit>
  void ForEachPixel(const Visit& visit) const {
    const int64_t taps = Product(window.kernel);
    ParallelRanges(pool, planes, pixels, [&](int64_t begin, int64_t end) {
      for (int64_t tap = 0; tap < taps; ++tap) {
        window.ForEachRun(tap, 0, positions, [&](const Run& run) {
          for (int64_t plane = begin; plane < end; ++plane) {
            const int64_t to = plane * positions + run.position;
            const int64_t from = plane * pixels + run.pixel;
            for (int64_t i = 0; i < run.count; ++i) visit(to + i, from + i * run.step);
          }
        });
      }
    });
  }

  ThreadPool pool;
  Window window;
  Ints dims;
  int64_t planes;
  int64_t pixels;
  int64_t positions;
};

int64_t CountPixels(const Window& window, int64_t flat_position, bool counts_padding) {
  int64_t count = 1;
  for (size_t axis = window.rank(); axis-- > 0; flat_position /= window.positions[axis]) {
    const int64_t low = counts_padding ? -window.pads_before[axis] : 0;
    const int64_t high = window.image[axis] + (counts_padding ? window.pads_after[axis] : 0);
    count *= window.CountTaps(axis, flat_position % window.positions[axis], low, high);
  }
  return count;
}

int64_t ToColumnMajor(int64_t offset, const Pooling& pooling) {
  const Ints pixel = Unravel(offset % pooling.pixels, pooling.window.image);
  int64_t index = offset / pooling.pixels;
  for (size_t axis = pixel.size(); axis-- > 0;) index = index * pooling.window.image[axis] + pixel[axis];
  return index;
}

// The first of equal maxima wins. A window wholly in the padding gets -1.
template <class T>
void LocateMaxima(const KernelContext& context, const Pooling& pooling, const Elements<T>& x) {
  const OutputElements<int64_t> indices(context.Output(1, pooling.dims));
  std::ranges::fill(indices, -1);
  pooling.ForEachPixel([&](int64_t to, int64_t from) {
    if (indices[to] < 0 || Below(x[indices[to]], x[from])) indices[to] = from;
  });
  if (!Flag(context.node(), "storage_order")) return;
  for (int64_t& index : indices) {
    if (index >= 0) index = ToColumnMajor(index, pooling);
  }
}

}  // namespace

void MaxPool(const KernelContext& context) {
  const Pooling pooling(context);
  const DataType type = context.Input(0).type();
  DispatchFloat(type, [&]<class T> {
    const Elements<T> x(context.Input(0));
    const OutputElements<T> y(context.Output(0, pooling.dims));
    std::ranges::fill(y, Lowest<T>(type));
    pooling.ForEachPixel([&](int64_t to, int64_t from) { y[to] = kLarger(y[to], x[from]); });
    if (context.HasOutput(1)) LocateMaxima(context, pooling, x);
  });
}

void AveragePool(const KernelContext& context) {
  const Pooling pooling(context);
  const bool counts_padding = Flag(context.node(), "count_include_pad");
  DispatchFloat(context.Input(0).type(), [&]<class T> {
    const Elements<T> x(context.Input(0));
    const OutputElements<T> y(context.Output(0, pooling.dims));
    std::ranges::fill(y, T{0});
    pooling.ForEachPixel([&](int64_t to, int64_t from) { y[to] += x[from]; });
    for (int64_t position = 0; position < pooling.positions; ++position) {
      const auto count = static_cast<T>(std::max<int64_t>(CountPixels(pooling.window, position, counts_padding), 1));
      for (int64_t plane = 0; plane < pooling.planes; ++plane) y[plane * pooling.positions + position] /= count;
    }
  });
}

void LpPool(const KernelContext& context) {
  const Pooling pooling(context);
  const auto p = Scalar<double>(context.node().Attr("p"), "p");
  const Elements<double> x(context.Input(0));
  const OutputElements<double> y(context.Output(0, pooling.dims));
  std::ranges::fill(y, 0.0);
  pooling.ForEachPixel([&](int64_t to, int64_t from) { y[to] += std::pow(std::abs(x[from]), p); });
  for (double& sum : y) sum = std::pow(sum, 1 / p);
}

}  // namespace mortise::aicpu
