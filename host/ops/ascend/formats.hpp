// What a format says about a tensor's axes.
#pragma once

#include <string_view>
#include <vector>

#include "ops/ascend/entry.hpp"

namespace mortise::host {

// NC1HWC0, FRACTAL_Z or FRACTAL_NZ, which cut some axes into blocks and pad them with zeros.
bool IsBlocked(int32_t format);

// Any format that pads, whether or not it can be converted.
bool IsPadded(int32_t format);

// ND, or an order of axes.
bool IsPlain(int32_t format);

// A letter for each axis, as in "NHWC". Empty for ND, and for formats that are more than an order of axes.
std::string_view AxisLetters(int32_t format);

// Whether the tensor has an origin whose elements lie otherwise than the stored ones.
bool IsRearranged(const SingleOpTensorDesc& desc);

// Whether the origin leaves a size open that the storage shape gives only in whole blocks.
bool HasOpenBlockedAxis(const SingleOpTensorDesc& desc);

// The ranges of the origin shape that follow from those of the storage shape.
std::vector<DimRange> OriginRanges(const SingleOpTensorDesc& desc);

}  // namespace mortise::host
