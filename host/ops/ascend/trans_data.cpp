// TransData: which conversions a pair of formats calls for.
#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "ops/ascend/decompositions.hpp"
#include "ops/ascend/entry.hpp"
#include "ops/ascend/formats.hpp"
#include "ops/ascend/layouts.hpp"

namespace mortise::host::ascend {
namespace {

// Chips differ in C0, so the declared shape decides it where it can.
Blocking BlockingOf(const Call& call, const SingleOpTensorDesc& desc, int32_t format) {
  constexpr int64_t kLargestC0 = 1024;
  const int64_t declared = desc.shape && !desc.shape->empty() ? desc.shape->back() : 0;
  const int64_t usual = BitsOf(desc.data_type) == 8 ? 32 : 16;
  return {format, declared > 0 && declared <= kLargestC0 ? declared : usual,
          std::max(call.Int("group"), call.Int("groups"))};
}

void ExpectPaddedAxesFixed(SingleOpTensorDesc source, int32_t format, int32_t origin_format, const Shape& origin) {
  std::tie(source.format, source.origin_format, source.origin_shape) = std::tie(format, origin_format, origin);
  if (!HasOpenBlockedAxis(source)) return;
  Reject("the shape ", origin, " leaves open an axis that ", FormatName(format),
         " pads, so the padding would count as data; give the size of that axis");
}

}  // namespace

Wires TransData(const Call& call) {
  const SingleOpTensorDesc& source = call.entry.inputs[0];
  const SingleOpTensorDesc& target = call.entry.outputs[0];
  int32_t from = call.Format("src_format");
  const int32_t to = call.Format("dst_format");
  if (call.Int("src_subformat") != 0 || call.Int("dst_subformat") != 0) {
    Throw(Code::kUnsupported, "a subformat is given; only 0 is implemented");
  }
  Wire x = call.inputs[0];
  if (IsBlocked(from) && from != to) {
    // The output's shape is an origin too, unless it is blocked itself.
    const bool knows_origin = IsRearranged(source) && !IsBlocked(source.origin_format);
    const bool uses_origin = IsBlocked(to) || (knows_origin && !target.type().has_static_shape());
    const std::optional<Shape>& origin = uses_origin ? source.origin_shape : target.shape;
    if (!origin || (uses_origin && !knows_origin)) {
      Reject("leaving ", FormatName(from), " needs the input's origin_format and origin_shape");
    }
    const Blocking blocking = BlockingOf(call, source, from);
    from = uses_origin ? source.origin_format : to;
    // The conversion in front of another operator is checked with that operator, which may not mind the padding.
    if (!target.name.ends_with(kOriginSuffix)) ExpectPaddedAxesFixed(source, blocking.format, from, *origin);
    x = Unpacked(x, blocking, from, *origin);
  }
  return {IsBlocked(to) && from != to ? Packed(x, from, BlockingOf(call, target, to)) : Reordered(x, from, to)};
}

}  // namespace mortise::host::ascend
