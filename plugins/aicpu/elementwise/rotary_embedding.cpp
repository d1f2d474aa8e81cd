// Turns pairs of features by an angle that depends on the token's position.
#include <algorithm>
#include <vector>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "common/parallel.hpp"
#include "common/walk.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

// X is [batch, heads, tokens, head size] or [batch, tokens, heads * head size].
struct Heads {
  Heads(Node node, Value x) {
    if (x.rank() != 3 && x.rank() != 4) Fail("X has shape ", x.dims(), "; wanted 3 or 4 axes");
    batch = x.dim(0);
    tokens = x.dim(-2);
    are_outside_tokens = x.rank() == 4;
    count = are_outside_tokens ? x.dim(1) : node.IntAttr("num_heads", 0);
    if (!are_outside_tokens && (count <= 0 || x.dim(2) % count != 0))
      Fail("num_heads is ", count, "; wanted a divisor of ", x.dim(2));
    size = are_outside_tokens ? x.dim(3) : x.dim(2) / count;
  }

  // The token, counted through the whole batch, that the nth head in memory belongs to.
  int64_t TokenOf(int64_t head) const {
    return are_outside_tokens ? head / (count * tokens) * tokens + head % tokens : head / count;
  }

  int64_t batch, tokens, count, size;
  bool are_outside_tokens;
};

// For each token, its row in the tables of cosines and sines.
std::vector<int64_t> AngleRows(const KernelContext& context, const Heads& heads, int64_t pairs) {
  const Value cosines = context.Input(1);
  const Value positions = context.Input(3);
  ExpectRank(cosines, "cos_cache", positions ? 2 : 3);
  ExpectDims(cosines, "cos_cache", WithDim(cosines.dims(), cosines.rank() - 1, pairs));
  ExpectDims(context.Input(2), "sin_cache", cosines.dims());
  ExpectRank(positions, "position_ids", 2);

  const Elements<int64_t> ids(positions);
  const Walk walk =
      Walk::Broadcast(Ints{heads.batch, heads.tokens}, {(positions ? positions : cosines).dims().first(2)});
  std::vector<int64_t> rows(walk.size());
  for (int64_t token = 0; token < walk.size(); ++token) {
    const int64_t at = walk.At(token)[0];
    rows[token] = positions ? ResolveIndex(ids[at], cosines.dim(0)) : at;
  }
  return rows;
}

}  // namespace

void RotaryEmbedding(const KernelContext& context) {
  const Node node = context.node();
  const Heads heads(node, context.Input(0));
  const int64_t turned = Flag(node, "rotary_embedding_dim") ? node.IntAttr("rotary_embedding_dim") : heads.size;
  if (turned < 0 || turned > heads.size || turned % 2 != 0)
    Fail(turned, " features are to be turned; wanted an even number up to ", heads.size);
  const int64_t pairs = turned / 2;
  const int64_t step = Flag(node, "interleaved") ? 2 : 1;
  const int64_t to_partner = Flag(node, "interleaved") ? 1 : pairs;
  const std::vector<int64_t> rows = AngleRows(context, heads, pairs);

  const Elements<float> x(context.Input(0));
  const Elements<float> cosines(context.Input(1));
  const Elements<float> sines(context.Input(2));
  const OutputElements<float> y(context.Output(0, context.Input(0).dims()));
  std::ranges::copy(x, y.begin());
  ParallelFor(context.pool(), heads.batch * heads.tokens * heads.count, turned, [&](int64_t head) {
    for (int64_t pair = 0; pair < pairs; ++pair) {
      const int64_t angle = rows[heads.TokenOf(head)] * pairs + pair;
      const int64_t first = head * heads.size + pair * step;
      const int64_t second = first + to_partner;
      y[first] = cosines[angle] * x[first] - sines[angle] * x[second];
      y[second] = sines[angle] * x[first] + cosines[angle] * x[second];
    }
  });
}

}  // namespace mortise::aicpu
