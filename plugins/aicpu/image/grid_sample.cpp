#include <algorithm>
#include <cmath>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "common/parallel.hpp"
#include "image/taps.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

class GridSampler {
 public:
  explicit GridSampler(Node node)
      : filter_{node.version() < 20 ? Choice<Interpolation>(node, "mode", {"nearest", "bilinear", "bicubic"})
                                    : Choice<Interpolation>(node, "mode", {"nearest", "linear", "cubic"})},
        padding_(Choice<Padding>(node, "padding_mode", {"zeros", "border", "reflection"})),
        aligns_corners_(Flag(node, "align_corners")),
        is_double_(node.Input(1).type() == DataType::kFloat64) {}

  // For a coordinate that runs from -1 to 1 over an axis of `size` pixels.
  Taps TapsOf(double coordinate, int64_t size) const {
    const auto pixels = static_cast<double>(size);
    double center = is_double_ ? ToPixels(coordinate, pixels) : ToPixels<float>(coordinate, pixels);
    if (filter_.interpolation == Interpolation::kNearest) center = std::nearbyint(center);
    Taps taps = filter_.At(center);
    for (Tap& tap : taps) {
      if (padding_ == Padding::kBorder) tap.index = std::clamp<int64_t>(tap.index, 0, size - 1);
      if (padding_ == Padding::kReflection) tap.index = Reflect(tap.index, size);
    }
    return taps;
  }

 private:
  enum class Padding { kZeros, kBorder, kReflection };

  // In the grid's own precision, which decides the ties between two nearest pixels.
  template <class T>
  double ToPixels(T coordinate, T size) const {
    return aligns_corners_ ? (coordinate + 1) / 2 * (size - 1) : ((coordinate + 1) * size - 1) / 2;
  }

  // The mirrors stand at the centres of the outermost pixels if corners are aligned, and otherwise at their edges.
  int64_t Reflect(int64_t index, int64_t size) const {
    if (size == 1) return 0;
    const int64_t period = 2 * (aligns_corners_ ? size - 1 : size);
    const int64_t phase = Wrap(index, period);
    return phase < size ? phase : period - phase - (aligns_corners_ ? 0 : 1);
  }

  Filter filter_;
  Padding padding_;
  bool aligns_corners_;
  bool is_double_;
};

}  // namespace

void GridSample(const KernelContext& context) {
  const Value input = context.Input(0);
  const Value grid_value = context.Input(1);
  ExpectMinRank(input, "X", 3);
  ExpectRank(grid_value, "grid", input.rank());
  const Dims image = input.dims().subspan(2);
  const int64_t rank = std::ssize(image);
  ExpectDims(grid_value, "grid", WithDim(WithDim(grid_value.dims(), 0, input.dim(0)), rank + 1, rank));
  const Dims point_dims = grid_value.dims().subspan(1).first(rank);
  const int64_t channels = input.dim(1);
  const int64_t points = Product(point_dims);
  const int64_t pixels = Product(image);
  ExpectPositive(pixels, "the number of pixels");
  Ints dims = input.dims().first(2);
  dims.Append(point_dims);

  const GridSampler sampler(context.node());
  const Elements<double> x(input);
  const Elements<double> grid(grid_value);
  const OutputElements<double> y(context.Output(0, dims));
  ParallelFor(context.pool(), input.dim(0) * points, channels, [&](int64_t point) {
    Taps taps{{0, 1}};
    for (int64_t axis = 0; axis < rank; ++axis) {
      // A point lists its innermost coordinate first.
      taps = Cross(taps, sampler.TapsOf(grid[point * rank + rank - 1 - axis], image[axis]), image[axis]);
    }
    for (int64_t channel = 0; channel < channels; ++channel) {
      const int64_t plane = point / points * channels + channel;
      y[plane * points + point % points] = Sample(x.data() + plane * pixels, taps);
    }
  });
}

}  // namespace mortise::aicpu
