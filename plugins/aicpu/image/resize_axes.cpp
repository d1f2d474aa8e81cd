#include "image/resize_axes.hpp"

#include <algorithm>
#include <cmath>

#include "common/attributes.hpp"
#include "common/elements.hpp"

namespace mortise::aicpu {
namespace {

enum class AspectPolicy { kStretch, kNotLarger, kNotSmaller };

// Opset 11 has no way to leave out roi or scales but to make them empty.
Value UnlessEmpty(Value value) { return value && value.size() > 0 ? value : Value(); }

Value ScalesOf(const KernelContext& context) {
  const int version = context.node().version();
  return version < 9 ? context.node().Attr("scales") : UnlessEmpty(context.Input(version < 11 ? 1 : 2));
}

int64_t WholePixels(double extent) {
  if (std::isnan(extent) || extent < 0 || extent > 0x1p50) Fail("an axis cannot be resized to ", extent, " pixels");
  return static_cast<int64_t>(extent);
}

void ApplyScales(Value value, const Ints& named, std::vector<ResizedAxis>& axes) {
  ExpectSize(value, "scales", std::ssize(named));
  const Elements<float> scales(value);
  for (int64_t i = 0; i < scales.size(); ++i) {
    if (scales[i] <= 0) Fail("scales holds ", scales[i], "; wanted more than 0");
    ResizedAxis& axis = axes[named[i]];
    axis.extent = static_cast<double>(axis.input_size) * scales[i];
    axis.size = WholePixels(static_cast<float>(axis.extent));
  }
}

void ApplySizes(Value value, AspectPolicy policy, const Ints& named, std::vector<ResizedAxis>& axes) {
  ExpectSize(value, "sizes", std::ssize(named));
  const Elements<double> sizes(value);
  double common_scale = policy == AspectPolicy::kNotLarger ? HUGE_VAL : 0;
  for (int64_t i = 0; i < sizes.size(); ++i) {
    axes[named[i]].extent = sizes[i];
    const double scale = axes[named[i]].scale();
    common_scale = policy == AspectPolicy::kNotLarger ? std::min(common_scale, scale) : std::max(common_scale, scale);
  }
  for (const int64_t i : named) {
    if (policy != AspectPolicy::kStretch) axes[i].extent = common_scale * static_cast<double>(axes[i].input_size);
    axes[i].size = WholePixels(std::round(axes[i].extent));
  }
}

void ApplyCrop(Value value, const Ints& named, std::vector<ResizedAxis>& axes) {
  ExpectSize(value, "roi", 2 * std::ssize(named));
  const Elements<double> roi(value);
  for (int64_t i = 0; i < roi.size() / 2; ++i) {
    axes[named[i]].crop_start = roi[i];
    axes[named[i]].crop_end = roi[roi.size() / 2 + i];
  }
}

}  // namespace

Alignment AlignmentOf(Node node) {
  return Choice<Alignment>(node, "coordinate_transformation_mode",
                           {"asymmetric", "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                            "tf_half_pixel_for_nn", "align_corners", "tf_crop_and_resize"});
}

double ResizedAxis::Locate(int64_t pixel, Alignment alignment) const {
  const auto x = static_cast<double>(pixel);
  const auto input = static_cast<double>(input_size);
  const auto last = static_cast<double>(size - 1);
  const double center = (x + 0.5) * input / extent;
  switch (alignment) {
    case Alignment::kAsymmetric:
      return x * input / extent;
    case Alignment::kHalfPixel:
      return center - 0.5;
    case Alignment::kHalfPixelSymmetric:
      return center - 0.5 + input / 2 * (1 - static_cast<double>(size) / extent);
    case Alignment::kPytorchHalfPixel:
      return size > 1 ? center - 0.5 : 0;
    case Alignment::kTfHalfPixel:
      return center;
    case Alignment::kCorners:
      return size > 1 ? x * (input - 1) / last : 0;
    case Alignment::kCrop:
      break;
  }
  return std::lerp(crop_start, crop_end, size > 1 ? x / last : 0.5) * (input - 1);
}

std::vector<ResizedAxis> ResizedAxes(const KernelContext& context) {
  const Node node = context.node();
  const Value input = context.Input(0);
  std::vector<ResizedAxis> axes;
  for (const int64_t size : input.dims()) axes.push_back({size, size, static_cast<double>(size)});
  const Ints named = node.Attr("axes") ? ResolveAxes(node.IntsAttr("axes"), input.rank()) : AllAxes(input.rank());

  const Value scales = ScalesOf(context);
  const Value sizes = UnlessEmpty(context.Input(3));
  if (static_cast<bool>(scales) == static_cast<bool>(sizes)) Fail("exactly one of scales and sizes must be given");
  const auto policy = Choice<AspectPolicy>(node, "keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (scales) ApplyScales(scales, named, axes);
  if (sizes) ApplySizes(sizes, policy, named, axes);
  if (AlignmentOf(node) == Alignment::kCrop) ApplyCrop(UnlessEmpty(context.Input(1)), named, axes);

  // Whether a last pixel fits can depend on rounding. If the host has inferred the shape, that one is used.
  const Value inferred = node.Output(0);
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (inferred.has_static_shape()) axes[axis].size = inferred.dim(axis);
    if (input.dim(axis) == 0 && axes[axis].size > 0) Fail("axis ", axis, " is empty, and cannot grow");
  }
  return axes;
}

}  // namespace mortise::aicpu
