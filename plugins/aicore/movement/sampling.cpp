#include "movement/sampling.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "movement/operands.hpp"
#include "simd/movement.hpp"

namespace mortise::aicore {
namespace {

template <size_t kCount>
struct Choices {
  Status Check(Node node) const {
    if (Of(node) < kCount) return Ok();
    return Refuse(attribute, " is '", node.StringAttr(attribute), "', which is not implemented");
  }
  // The first is the default.
  size_t Of(Node node) const { return std::ranges::find(names, node.StringAttr(attribute, names[0])) - names.begin(); }

  std::string_view attribute;
  std::array<std::string_view, kCount> names;
};

enum class Interpolation { kNearest, kLinear, kCubic };
constexpr Choices<3> kInterpolations{"mode", {"nearest", "linear", "cubic"}};

enum class Coordinates { kAsymmetric, kHalfPixel, kHalfPixelSymmetric, kPytorchHalfPixel, kTfHalfPixel, kCorners };
constexpr Choices<6> kCoordinates{"coordinate_transformation_mode",
                                  {"asymmetric", "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                   "tf_half_pixel_for_nn", "align_corners"}};

enum class Rounding { kHalfDown, kHalfUp, kDown, kUp };
constexpr Choices<4> kRoundings{"nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}};

Value ScalesOf(Node node) { return node.version() < 9 ? node.Attr("scales") : node.Input(node.version() < 11 ? 1 : 2); }

// The output's sizes before they were rounded to whole pixels. Given sizes need not be read, since they are the shape.
std::vector<double> ExtentsOf(Node node) {
  const Dims input = node.Input(0).dims();
  const Dims output = node.Output(0).dims();
  std::vector<double> extents(output.begin(), output.end());
  const auto is_given = [](Value value) { return value && value.size() > 0; };
  const Value scales = ScalesOf(node);
  if (is_given(scales) == is_given(node.Input(3))) Fail("exactly one of scales and sizes must be given");
  if (!is_given(scales)) return extents;
  const std::vector<size_t> axes = ResolveAxes(node.Attr("axes"), input.size(), input.size());
  if (scales.size() != axes.size()) Fail("scales has ", scales.size(), " values; wanted ", axes.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    const float scale = scales.data<float>()[i];
    if (!std::isfinite(scale) || scale <= 0) Fail("scales holds ", scale, "; wanted more than 0");
    extents[axes[i]] = static_cast<double>(input[axes[i]]) * scale;
  }
  return extents;
}

// The arithmetic is the reference store's, step for step, since one rounding can change which pixel is nearest.
class AxisSampler {
 public:
  AxisSampler(Node node, size_t axis, double extent)
      : interpolation_(static_cast<Interpolation>(kInterpolations.Of(node))),
        coordinates_(static_cast<Coordinates>(kCoordinates.Of(node))),
        rounding_(static_cast<Rounding>(kRoundings.Of(node))),
        excludes_outside_(node.IntAttr("exclude_outside", 0) != 0),
        cubic_coefficient_(node.FloatAttr("cubic_coeff_a", 0)),
        input_(static_cast<double>(node.Input(0).dims()[axis])),
        output_(static_cast<double>(node.Output(0).dims()[axis])),
        extent_(extent) {
    if (input_ == 0) Fail("axis ", axis, " is empty, and cannot grow");
    if (node.version() < 11) rounding_ = extent_ < input_ ? Rounding::kUp : Rounding::kDown;
  }

  AxisTaps Tabulate() const {
    const bool is_unchanged = output_ == input_ && extent_ / input_ == 1;
    const bool copies = is_unchanged || interpolation_ == Interpolation::kNearest;
    const size_t taps = copies ? 1 : interpolation_ == Interpolation::kLinear ? 2 : kMostPixelTaps;
    AxisTaps table{static_cast<size_t>(input_), is_unchanged, taps, {}, {}};
    for (size_t pixel = 0; pixel < static_cast<size_t>(output_); ++pixel) {
      if (copies) {
        table.sources.push_back(is_unchanged ? pixel : Clamped(Nearest(Locate(pixel))));
        table.weights.push_back(1);
      } else {
        AppendTaps(Locate(pixel), table);
      }
    }
    return table;
  }

 private:
  double Locate(size_t pixel) const {
    const auto x = static_cast<double>(pixel);
    const double center = (x + 0.5) * input_ / extent_;
    switch (coordinates_) {
      case Coordinates::kAsymmetric:
        return x * input_ / extent_;
      case Coordinates::kHalfPixel:
        return center - 0.5;
      case Coordinates::kHalfPixelSymmetric:
        return center - 0.5 + input_ / 2 * (1 - output_ / extent_);
      case Coordinates::kPytorchHalfPixel:
        return output_ > 1 ? center - 0.5 : 0;
      case Coordinates::kTfHalfPixel:
        return center;
      case Coordinates::kCorners:
        break;
    }
    return output_ > 1 ? x * (input_ - 1) / (output_ - 1) : 0;
  }

  double Nearest(double x) const {
    // Scales are float32, and so is the position wherever that still has a fraction.
    if (x < 0x1p22) x = static_cast<float>(x);
    if (rounding_ == Rounding::kHalfDown) return std::ceil(x - 0.5);
    if (rounding_ == Rounding::kHalfUp) return std::floor(x + 0.5);
    return rounding_ == Rounding::kDown ? std::floor(x) : std::ceil(x);
  }

  size_t Clamped(double index) const { return static_cast<size_t>(std::clamp(index, 0.0, input_ - 1)); }

  double WeightAt(double distance) const {
    if (interpolation_ == Interpolation::kLinear) return std::max(1 - distance, 0.0);
    const double a = cubic_coefficient_;
    if (distance < 1) return 1 - distance * distance * (a + 3 - (a + 2) * distance);
    return distance < 2 ? a * (distance - 1) * (distance - 2) * (distance - 2) : 0;
  }

  void AppendTaps(double center, AxisTaps& table) const {
    const size_t first = table.sources.size();
    const double lowest = std::floor(center) + 1 - static_cast<double>(table.taps) / 2;
    std::array<double, kMostPixelTaps> weights{};
    size_t count = 0;
    double total = 0;
    for (size_t tap = 0; tap < table.taps; ++tap) {
      const double index = lowest + static_cast<double>(tap);
      const double weight = WeightAt(std::abs(index - center));
      if (weight == 0) continue;
      table.sources.push_back(Clamped(index));
      total += weights[count++] = excludes_outside_ && (index < 0 || index >= input_) ? 0 : weight;
    }
    // A weight of zero would turn an infinite neighbour into NaN, so spare taps share the first one's weight instead.
    for (; count < table.taps; ++count) {
      table.sources.push_back(count > 0 ? table.sources[first] : Clamped(center));
      weights[count] = weights[0] /= 2;
    }
    for (size_t tap = 0; tap < count; ++tap) {
      table.weights.push_back(static_cast<float>(weights[tap] / (total == 0 ? 1 : total)));
    }
  }

  Interpolation interpolation_;
  Coordinates coordinates_;
  Rounding rounding_;
  bool excludes_outside_;
  double cubic_coefficient_;
  double input_;
  double output_;
  double extent_;
};

}  // namespace

Status CheckSampling(Node node) {
  for (const Status& status : {kInterpolations.Check(node), kCoordinates.Check(node), kRoundings.Check(node)}) {
    if (!status.ok()) return status;
  }
  if (node.version() < 11 && node.StringAttr("mode", "") == "cubic") return Refuse("mode 'cubic' needs opset 11");
  if (node.IntAttr("antialias", 0) != 0 && !IsNearest(node)) return Refuse("antialias is not implemented");
  if (const std::string_view policy = node.StringAttr("keep_aspect_ratio_policy", "stretch"); policy != "stretch") {
    return Refuse("keep_aspect_ratio_policy is '", policy, "'; only 'stretch' is implemented");
  }
  return CheckKnownAtLoad(ScalesOf(node), "scales");
}

bool IsNearest(Node node) { return static_cast<Interpolation>(kInterpolations.Of(node)) == Interpolation::kNearest; }

std::vector<AxisTaps> TapsOfAxes(Node node) {
  std::vector<AxisTaps> axes;
  for (const double extent : ExtentsOf(node)) axes.push_back(AxisSampler(node, axes.size(), extent).Tabulate());
  return axes;
}

}  // namespace mortise::aicore
