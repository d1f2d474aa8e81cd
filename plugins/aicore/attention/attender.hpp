// softmax(q * k^T * scale + mask) * v, the core of every attention operator. It goes through the keys a tile at a time
// with an online softmax, so the scores stay in cache and its scratch memory does not grow with the sequence.
#pragma once

#include <algorithm>
#include <functional>

#include "lengths/view.hpp"
#include "operation.hpp"

namespace mortise::aicore {

// The axes before it are the batch.
inline constexpr size_t kHeadAxis = View::kRows - 1;
// Beyond any position, but safe to add to one.
inline constexpr int64_t kUnlimited = int64_t{1} << 56;

// Each is [batch..., heads, tokens, features], and broadcasts to the batch and heads of y. If k or v has fewer heads,
// each serves as many neighbouring heads of y. The features of q and y are contiguous.
struct AttentionOperands {
  View q;
  View k;
  View v;
  View y;
  View mask{};  // [batch..., heads, queries, keys], if it has data. Floats are added, and false hides a key.
};

// Views [batch, tokens, heads * features] as [batch, heads, tokens, features].
View SplitHeads(const View& x, size_t heads);

struct Scoring {
  // What a query gets whose softmax is NaN, as it is if all its keys are masked.
  enum class Undefined { kNan, kZeroIfAllMasked, kZero };

  // A factor that shrinks the queries or keys may be all that keeps their product finite, so it stays before it.
  void SetScale(double of_operands, double of_scores = 1);

  float operand_scale = 1;
  float score_scale = 1;
  float softcap = 0;  // If positive, a scaled score s becomes softcap * tanh(s / softcap).
  // How far from its own position a query sees. Tiles that no query sees are skipped.
  int64_t before = kUnlimited;
  int64_t after = kUnlimited;
  Undefined undefined = Undefined::kNan;
};

// One row of the batch.
struct Sequence {
  int64_t keys = kUnlimited;           // Those after so many are never read.
  int64_t first_position = 0;          // Of the first query, among the keys.
  int64_t last_position = kUnlimited;  // Later queries are padding, and see what this one does.
};

class Attender {
 public:
  // By row of the batch. A closure of up to two words needs no allocation.
  using Sequences = std::function<Sequence(size_t)>;

  // It serves all operands that are no larger than these along any axis.
  Attender(const AttentionOperands& largest, const Scoring& scoring, const Settings& settings);

  // In floats, and whole cache lines.
  size_t workspace_size() const { return workspace_size_; }
  // That of the weights and values. The scores are always float32, since the softmax would magnify their errors.
  Encoding encoding() const { return packs_ ? value_kernel_.encoding : Encoding::kFloat32; }

  void Run(ThreadPool pool, const AttentionOperands& operands, const Sequences& sequences, float* workspace) const;

 private:
  Scoring scoring_;
  const Microkernel& value_kernel_;
  bool packs_;
  Team team_;
  size_t workspace_size_;
};

}  // namespace mortise::aicore
