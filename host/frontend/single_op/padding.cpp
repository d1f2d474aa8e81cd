#include "frontend/single_op/padding.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "ops/ascend/formats.hpp"
#include "ops/ascend/prototypes.hpp"

namespace mortise::host {
namespace {

using ascend::Padding;

bool LacksOrigin(const SingleOpTensorDesc& desc) { return IsPadded(desc.format) && !IsRearranged(desc); }

// The stored sizes along the axes that the format pads.
Shape PaddedSizes(const SingleOpTensorDesc& desc) {
  Shape sizes = desc.shape.value_or(Shape());
  if (desc.format == kFormatNc1hwc0 && sizes.size() == 5) return {sizes[1], sizes[4]};
  if (desc.format == kFormatFractalNz && sizes.size() > 4) sizes.erase(sizes.begin(), sizes.end() - 4);
  return sizes;
}

// Whether an element-wise operator pairs the data of `padded` with data, and its padding with padding.
bool LinesUp(const SingleOpTensorDesc& padded, const SingleOpTensorDesc& other) {
  if (other.type().has_static_shape() && ElementCount(*other.shape) == 1) return true;
  return LacksOrigin(other) && other.format == padded.format && PaddedSizes(other) == PaddedSizes(padded);
}

bool KeepsPaddingApart(const SingleOpBuildParam& entry, Padding padding, const SingleOpTensorDesc& input) {
  switch (padding) {
    case Padding::kMixed:
      return false;
    case Padding::kMapped:
    case Padding::kKeptZero:
      return std::ranges::all_of(entry.inputs, [&](const SingleOpTensorDesc& other) { return LinesUp(input, other); });
    case Padding::kOfMatrices:
      return input.format == kFormatFractalNz;
    case Padding::kOfImages:
      return input.format == kFormatNc1hwc0 && &input == &entry.inputs[ascend::ImageIndex(entry)];
    case Padding::kOfChannels:
      return input.format == kFormatNc1hwc0;
    case Padding::kOfBiasedAxis:
      return IsBlocked(input.format) && &input == entry.inputs.data();
  }
  return false;
}

// A bias would fill the padding. So would a filter, which also has to know the number of channels.
bool KeepsPaddingZero(const SingleOpBuildParam& entry, Padding padding, const SingleOpTensorDesc& input) {
  const auto count = std::ranges::count(entry.inputs, false, &SingleOpTensorDesc::is_absent);
  if (padding == Padding::kOfMatrices) return input.format == kFormatFractalNz && count == 2;
  if (padding == Padding::kOfImages) return input.format == kFormatNc1hwc0 && count == 1;
  return padding == Padding::kKeptZero;
}

// The padding that an input passes on must be padding in the output too. Where all shapes are fixed, an output that
// has room for it says that the blocks are full, and any other is refused for its shape.
void CheckWithoutOrigin(const SingleOpBuildParam& entry, Padding padding, const SingleOpTensorDesc& input) {
  const SingleOpTensorDesc& output = entry.outputs[0];
  const bool are_shapes_fixed = input.type().has_static_shape() && output.type().has_static_shape();
  if (KeepsPaddingApart(entry, padding, input) && (output.format == input.format || are_shapes_fixed)) return;
  Reject("'", input.name, "' is ", FormatName(input.format), " ", ToString(input.type()),
         ", whose padding would count as data; give its origin_format and origin_shape, or the format ND to work on "
         "every stored element");
}

void CheckWithOpenOrigin(const SingleOpBuildParam& entry, Padding padding, const SingleOpTensorDesc& input) {
  const SingleOpTensorDesc& output = entry.outputs[0];
  const auto c0 = [](const SingleOpTensorDesc& desc) {
    return desc.shape && !desc.shape->empty() ? desc.shape->back() : 0;
  };
  if (KeepsPaddingZero(entry, padding, input) && output.format == input.format && c0(output) == c0(input)) return;
  Reject("the origin_shape of '", input.name, "' is ", *input.origin_shape, ", which leaves open an axis that ",
         FormatName(input.format), " pads, so the padding would count as data; give the size of that axis");
}

}  // namespace

void CheckPadding(const SingleOpBuildParam& entry) {
  const ascend::Prototype* prototype = ascend::FindPrototype(entry);
  for (const SingleOpTensorDesc& input : entry.inputs) {
    if (HasOpenBlockedAxis(input))
      CheckWithOpenOrigin(entry, prototype != nullptr ? prototype->padding : Padding::kMixed, input);
    // A store's own operator gets such a tensor as it is stored, and knows best what to do with it.
    if (LacksOrigin(input) && prototype != nullptr) CheckWithoutOrigin(entry, prototype->padding, input);
  }
}

}  // namespace mortise::host
