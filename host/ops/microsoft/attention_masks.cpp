// The masks of Attention, QAttention and MultiHeadAttention.
#include <algorithm>
#include <limits>

#include "ops/microsoft/attention.hpp"

namespace mortise::host::microsoft {
namespace {

int64_t KnownOrAny(const Extent& extent) { return extent.known().value_or(kAny); }

// The vector holds each row's end; or those and then each row's start; or those and then two lists of offsets that only
// packed kernels read.
Wire VisibleByPosition(const Wire& mask, const ScoreExtents& extents) {
  const Extent& batch = extents.batch;
  const Extent length = ExtentOf(mask, 0);
  const Extent has_starts = OneIfEqual(length, 2 * batch);
  const Extent fitting_forms = OneIfEqual(length, batch) + has_starts + OneIfEqual(length, 3 * batch + 2);
  const char* const wanted = "wanted a mask with the length of the batch, twice that, or three times that and 2";
  if (fitting_forms.known() == 0) Reject("the mask has shape ", Dims(*mask.type.shape), "; ", wanted);
  Wire positions = CastTo(mask, DataType::kInt64);
  if (!fitting_forms.known()) positions = FailWhere(OneIfEqual(fitting_forms, 0).wire(), wanted, positions);

  const auto rows_from = [&](const Extent& first) {
    return InsertAxes(SliceAlong(positions, 0, first, first + batch), {1, 2, 3});
  };
  const Wire keys = CountUpBeside(mask, extents.keys);
  Wire before_end = Op("Less", {keys, rows_from(0)});
  if (has_starts.known() == 0) return before_end;
  const Wire starts = Op("Mul", {rows_from(has_starts * batch), has_starts.wire()});
  return Op("And", {before_end, Op("GreaterOrEqual", {keys, starts})});
}

Wire VisibleByPadding(const Wire& mask, const ScoreExtents& extents) {
  const int64_t batch = KnownOrAny(extents.batch);
  const int64_t keys = KnownOrAny(extents.keys);
  const auto is_kept = [](const Wire& flags) { return Op("Greater", {flags, ScalarLike(flags, 0)}); };
  if (mask.has_rank(1)) return VisibleByPosition(mask, extents);
  if (mask.has_rank(3)) {
    RequireShape(mask, "the mask", {batch, KnownOrAny(extents.queries), keys});
    return InsertAxes(is_kept(mask), {1});
  }
  if (mask.has_rank(4)) {
    // Megatron's mask is made for the longest sequence, with a row for each position.
    RequireShape(mask, "the mask", {batch, 1, kAny, KnownExtentOf(mask, 2)});
    const Wire rows = SliceAlong(mask, 2, extents.past_keys, extents.past_keys + extents.queries);
    return is_kept(SliceAlong(rows, 3, 0, extents.keys));
  }
  // One column is a placeholder, which treats all keys alike.
  if (!mask.has_rank(2) || KnownExtentOf(mask, 1) != 1) RequireShape(mask, "the mask", {batch, keys});
  return InsertAxes(is_kept(mask), {1, 2});
}

// As in ONNX Runtime, the last query sees every key, even if there are more new keys than queries.
Wire VisibleByOrder(const Wire& beside, const ScoreExtents& extents) {
  const Wire queries = InsertAxes(CountUpBeside(beside, extents.queries), {1});
  const Wire is_last = Op("Equal", {queries, (extents.queries - 1).wire()});
  const Wire last_seen = Op("Where", {is_last, extents.keys.wire(), Op("Add", {queries, extents.past_keys.wire()})});
  return Op("LessOrEqual", {CountUpBeside(beside, extents.keys), last_seen});
}

// Converters write float32's lowest number. If that rounded to minus infinity, a row of padding would become NaN.
double LowestFinite(DataType type) {
  if (type == DataType::kFloat16) return -65504;
  return type == DataType::kBFloat16 ? -0x1.fep127 : std::numeric_limits<float>::lowest();
}

}  // namespace

Wire PaddingAndCausalMask(const Operator& op, const Wire& padding, const ScoreExtents& extents, const Wire& like) {
  const double lowest = LowestFinite(like.data_type());
  const Wire hidden = ScalarLike(like, std::max<double>(op.Float("mask_filter_value", -10000), lowest));
  const Wire zero = ScalarLike(like, 0);
  Wire mask = padding ? Op("Where", {VisibleByPadding(AssumeRank(padding, 2), extents), zero, hidden}) : Wire();
  if (!IsSet(op, "unidirectional")) return mask;
  return Op("Where", {VisibleByOrder(like, extents), mask ? mask : zero, ScalarLike(like, lowest)});
}

Wire WithoutMinusInfinity(const Wire& bias) {
  return Op("Max", {bias, ScalarLike(bias, LowestFinite(bias.data_type()))});
}

void CheckAttentionBias(const Wire& bias, int64_t batch, int64_t heads, int64_t queries, int64_t keys) {
  const auto or_one = [&](int64_t axis, int64_t size) {
    return bias.has_rank(4) && KnownExtentOf(bias, axis) == 1 ? 1 : size;
  };
  RequireShape(bias, "attention_bias", {or_one(0, batch), or_one(1, heads), queries, keys});
}

}  // namespace mortise::host::microsoft
