// Attention with a cache of keys and values.
#include "ops/bounds/rules.hpp"

namespace mortise::host::bounds {
namespace {

constexpr size_t kTokenAxis = 2;

void SetShapes(Call& call, std::vector<Sizes> shapes) {
  for (size_t i = 0; i < std::min(shapes.size(), call.outputs.size()); ++i)
    call.outputs[i].shape = std::move(shapes[i]);
}

// [batch, heads, tokens, head size], from that or from [batch, tokens, heads * head size].
std::optional<Sizes> ByHeads(Call& call, size_t input, const char* count) {
  const Sizes& dims = call.Dims(input);
  if (dims.size() == 4) return dims;
  const int64_t heads = call.node.op->Int(count, 0);
  if (dims.size() != 3 || heads <= 0) return std::nullopt;
  return Sizes{dims[0], heads, dims[1], call.symbols.Quotient(dims[2], heads)};
}

}  // namespace

void Attention(Call& call) {
  constexpr size_t kPastKey = 4;
  const std::optional<Sizes> query = ByHeads(call, 0, "q_num_heads");
  std::optional<Sizes> keys = ByHeads(call, 1, "kv_num_heads");
  std::optional<Sizes> values = ByHeads(call, 2, "kv_num_heads");
  if (!query || !keys || !values || (call.Has(kPastKey) && call.Dims(kPastKey).size() != 4)) return;
  const Size total = (*keys)[kTokenAxis] + (call.Has(kPastKey) ? call.Dims(kPastKey)[kTokenAxis] : 0);
  (*keys)[kTokenAxis] = (*values)[kTokenAxis] = total;
  const Sizes& q = *query;
  const Sizes output =
      call.Dims(0).size() == 4 ? Sizes{q[0], q[1], q[2], values->back()} : Sizes{q[0], q[2], q[1] * values->back()};
  SetShapes(call, {output, *keys, *values, {q[0], q[1], q[2], total}});
}

void GroupQueryAttention(Call& call) {
  constexpr size_t kPastKey = 3;
  constexpr size_t kTotalLength = 6;
  const Operator& op = *call.node.op;
  const int64_t heads = op.Int("num_heads", 0);
  const int64_t kv_heads = op.Int("kv_num_heads", 0);
  const Sizes& query = call.Dims(0);
  const std::optional<Sizes> total = call.List(kTotalLength);
  if (query.size() != 3 || heads <= 0 || kv_heads <= 0 || !total || total->size() != 1) return;
  const Size head_size = call.symbols.Quotient(query[2], call.Has(1) ? heads : heads + 2 * kv_heads);
  Sizes present = call.Has(kPastKey) ? call.Dims(kPastKey) : Sizes{query[0], kv_heads, 0, head_size};
  if (present.size() != 4) return;
  if (op.Int("sliding_window_cache", 0) == 0)
    present[kTokenAxis] = call.symbols.Max(present[kTokenAxis], total->front());
  SetShapes(call,
            {{query[0], query[1], head_size * heads}, present, present, {query[0], heads, query[1], total->front()}});
}

}  // namespace mortise::host::bounds
