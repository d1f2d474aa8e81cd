#include <algorithm>
#include <cmath>
#include <vector>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "common/parallel.hpp"
#include "image/resize_axes.hpp"
#include "image/taps.hpp"
#include "mortise/kernel.hpp"
#include "movement/remap.hpp"

namespace mortise::aicpu {
namespace {

class Resampler {
 public:
  explicit Resampler(Node node)
      : alignment_(AlignmentOf(node)),
        // Upsample's first exporters wrote "bilinear".
        interpolation_(node.StringAttr("mode") == "bilinear"
                           ? Interpolation::kLinear
                           : Choice<Interpolation>(node, "mode", {"nearest", "linear", "cubic"})),
        rounding_(Choice<Rounding>(node, "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"})),
        predates_rounding_(node.version() < 11),
        antialiases_(Flag(node, "antialias")),
        excludes_outside_(Flag(node, "exclude_outside")),
        cubic_coefficient_(node.FloatAttr("cubic_coeff_a", 0)) {
    if (predates_rounding_ && interpolation_ == Interpolation::kCubic) Fail("mode is 'cubic', which needs opset 11");
  }

  bool only_copies() const { return interpolation_ == Interpolation::kNearest && alignment_ != Alignment::kCrop; }

  int64_t Nearest(const ResizedAxis& axis, int64_t pixel) const {
    if (axis.is_unchanged()) return pixel;
    double x = axis.Locate(pixel, alignment_);
    // Scales are float32. Rounding alike keeps 1 / 0.33333334 from falling just short of 3.
    if (x < 0x1p22) x = static_cast<float>(x);
    const Rounding rounding = !predates_rounding_ ? rounding_ : axis.scale() < 1 ? Rounding::kUp : Rounding::kDown;
    const double whole = rounding == Rounding::kHalfDown ? std::ceil(x - 0.5)
                         : rounding == Rounding::kHalfUp ? std::floor(x + 0.5)
                         : rounding == Rounding::kDown   ? std::floor(x)
                                                         : std::ceil(x);
    return std::clamp<int64_t>(std::llrint(whole), 0, axis.input_size - 1);
  }

  // None for a pixel that a crop puts outside the input.
  Taps TapsOf(const ResizedAxis& axis, int64_t pixel) const {
    const double x = axis.Locate(pixel, alignment_);
    if (alignment_ == Alignment::kCrop && (x < 0 || x > static_cast<double>(axis.input_size - 1))) return {};
    if (interpolation_ == Interpolation::kNearest) return {{Nearest(axis, pixel), 1}};
    Taps taps = Filter{interpolation_, cubic_coefficient_, antialiases_ ? std::max(1 / axis.scale(), 1.0) : 1}.At(x);
    double total = 0;
    for (Tap& tap : taps) {
      const int64_t inside = std::clamp<int64_t>(tap.index, 0, axis.input_size - 1);
      tap = {inside, excludes_outside_ && inside != tap.index ? 0 : tap.weight};
      total += tap.weight;
    }
    for (Tap& tap : taps) tap.weight /= total == 0 ? 1 : total;
    return taps;
  }

 private:
  enum class Rounding { kHalfDown, kHalfUp, kDown, kUp };

  Alignment alignment_;
  Interpolation interpolation_;
  Rounding rounding_;
  bool predates_rounding_;
  bool antialiases_;
  bool excludes_outside_;
  double cubic_coefficient_;
};

void CopyNearest(const KernelContext& context, const Resampler& resampler, const std::vector<ResizedAxis>& axes,
                 const Ints& dims) {
  OutputCells output(context, 0, dims);
  std::vector<AxisMap> maps(axes.size());
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    for (int64_t pixel = 0; pixel < dims[axis]; ++pixel) maps[axis].push_back(resampler.Nearest(axes[axis], pixel));
  }
  Remap(context, maps, output);
  output.Finish();
}

// Every filter is separable, so the axes are resized one after another.
void Interpolate(const KernelContext& context, const Resampler& resampler, const std::vector<ResizedAxis>& axes,
                 MutableValue output) {
  const double outside = context.node().FloatAttr("extrapolation_value", 0);
  const Elements<double> x(context.Input(0));
  std::vector<double> image(x.begin(), x.end());
  Ints dims = context.Input(0).dims();
  for (int64_t axis = std::ssize(axes); axis-- > 0;) {
    if (axes[axis].is_unchanged()) continue;
    const int64_t size = axes[axis].size;
    std::vector<Taps> taps(size);
    for (int64_t pixel = 0; pixel < size; ++pixel) taps[pixel] = resampler.TapsOf(axes[axis], pixel);
    const Lanes lanes(dims, axis);
    std::vector<double> resized(lanes.count() * size);
    ParallelFor(context.pool(), lanes.outer * size, lanes.inner, [&](int64_t row) {
      const double* from = image.data() + row / size * lanes.length * lanes.inner;
      const Taps& row_taps = taps[row % size];
      for (int64_t i = 0; i < lanes.inner; ++i) {
        resized[row * lanes.inner + i] = row_taps.empty() ? outside : Sample(from + i, row_taps, lanes.inner);
      }
    });
    image = std::move(resized);
    dims[axis] = size;
  }
  if (IsInteger(output.type())) {
    for (double& value : image) value = Saturate(std::nearbyint(value), output.type());
  }
  Store(image.data(), output);
}

}  // namespace

void Resize(const KernelContext& context) {
  const Resampler resampler(context.node());
  const std::vector<ResizedAxis> axes = ResizedAxes(context);
  Ints dims;
  for (const ResizedAxis& axis : axes) dims.Append(axis.size);
  if (resampler.only_copies() || Product(dims) == 0) return CopyNearest(context, resampler, axes, dims);
  Interpolate(context, resampler, axes, context.Output(0, dims));
}

}  // namespace mortise::aicpu
