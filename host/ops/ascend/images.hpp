// The axes of an operator's image. AttrsForStores has made data_format their order, and that of the attributes with an
// entry for each of them.
#pragma once

#include <string_view>

#include "ops/ascend/call.hpp"

namespace mortise::host::ascend {

int32_t ImageFormat(const Call& call);
bool HasChannelsLast(const Call& call);

// The tensor's own format, if that has as many axes as `fallback`.
int32_t FormatOr(const SingleOpTensorDesc& desc, int32_t fallback);

// In NCHW or NCDHW, the only orders that ONNX's operators take. Throws unless x has the format's rank.
Wire AsChannelsFirst(const Wire& x, int32_t format);
// The reverse, into the order of the output.
Wires AsDeclared(const Call& call, const Wire& channels_first);
// For a result in the order of the first input, where the output is declared in another.
Wire InOutputOrder(const Call& call, const Wire& y);

// The entries for depth, height and width.
Shape SpatialOf(const Call& call, std::string_view attribute, int64_t lowest = 1);
// From a pair for each spatial axis, such as top, bottom, left, right.
Attribute Pads(const Call& call, std::string_view attribute);

// The rest are for a first input of any rank, whose channels are its second axis or its last.
Sizes SpatialAxes(const Call& call);
// One value for each channel, in any shape, made ready to broadcast. Throws for another number of values.
Wire PerChannel(const Call& call, const Wire& values, std::string_view name);
// The same, or one value for all.
Wire SharedOrPerChannel(const Call& call, const Wire& values, std::string_view name);

}  // namespace mortise::host::ascend
