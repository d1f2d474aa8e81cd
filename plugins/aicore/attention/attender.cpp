#include "attention/attender.hpp"

#include <cmath>

#include "attention/item.hpp"

namespace mortise::aicore {
namespace {

Range RangeOf(size_t begin, size_t end) { return {static_cast<int64_t>(begin), static_cast<int64_t>(end)}; }

// The results of the parts of the keys, as [row, part].
struct Partials {
  size_t IndexOf(size_t batch_row, size_t head, size_t query) const {
    return ((batch_row * tiling.heads + head) * tiling.queries + query) * tiling.key_parts;
  }

  // They follow the means.
  RunningSoftmax* softmaxes() const {
    return reinterpret_cast<RunningSoftmax*>(means + IndexOf(tiling.batch, 0, 0) * tiling.value_size);
  }

  // Where the means go, for one row of the batch and one part.
  View MeansOf(size_t batch_row, size_t part) const {
    View view(means + (IndexOf(batch_row, 0, 0) + part) * tiling.value_size);
    view.strides[kHeadAxis] = IndexOf(0, 1, 0) * tiling.value_size;
    view.strides[View::kRows] = IndexOf(0, 0, 1) * tiling.value_size;
    return view;
  }

  const Tiling& tiling;
  float* means;
};

}  // namespace

View SplitHeads(const View& x, size_t heads) {
  View split = x.Swapped(kHeadAxis - 1, kHeadAxis);
  split.extents[kHeadAxis] = heads;
  split.extents[View::kColumns] /= heads;
  split.strides[kHeadAxis] = split.columns() * x.strides[View::kColumns];
  return split;
}

void Scoring::SetScale(double of_operands, double of_scores) {
  const bool shrinks = std::abs(of_operands) < 1;
  operand_scale = static_cast<float>(shrinks ? of_operands : 1);
  score_scale = static_cast<float>(shrinks ? of_scores : of_scores * of_operands);
}

Attender::Attender(const AttentionOperands& largest, const Scoring& scoring, const Settings& settings)
    : scoring_(scoring), value_kernel_(KernelFor(settings.encoding)) {
  const Tiling tiling(largest, scoring, value_kernel_);
  packs_ = tiling.packs;
  team_ = Team(settings.threads, tiling.Work());
  workspace_size_ = tiling.LargestWorkspace(team_);
}

void Attender::Run(ThreadPool pool, const AttentionOperands& operands, const Sequences& sequences,
                   float* workspace) const {
  if (operands.y.Count() == 0) return;
  const Tiling tiling(operands, scoring_, value_kernel_);
  if (tiling.keys == 0) return CopyZeros(team_, pool, operands.y);
  const Team team = team_.For(tiling.Work());
  const size_t scratch_size = tiling.scratch_size();
  const auto row_at = [&](size_t index) { return BatchRow{operands, scoring_, tiling, index, sequences(index)}; };
  // At most one of the two is above 1.
  const size_t query_parts = tiling.CountQueryParts(team);
  const size_t parts = query_parts * tiling.key_parts;
  const bool merges = tiling.key_parts > 1;
  const Partials partials{tiling, workspace + team.size() * scratch_size};
  const size_t item_heads = tiling.HeadsInItem(team);
  const size_t head_parts = DivideUp(tiling.heads, item_heads);

  team.ForEach(pool, tiling.batch * head_parts * parts, [&](size_t index, size_t member) {
    const BatchRow row = row_at(index / parts / head_parts);
    const size_t first_head = index / parts % head_parts * item_heads;
    const size_t end_head = std::min(first_head + item_heads, tiling.heads);
    // Later queries see more keys, so they start first.
    const size_t query_part = query_parts - 1 - index % query_parts;
    const size_t first_query = tiling.queries * query_part / query_parts;
    const size_t end_query = tiling.queries * (query_part + 1) / query_parts;
    const size_t key_part = index % tiling.key_parts;
    const View y = merges ? partials.MeansOf(row.index, key_part) : operands.y;
    AttentionItem item(row, RangeOf(first_head, end_head), RangeOf(first_query, end_query), y,
                       workspace + member * scratch_size);
    item.Attend(key_part);
    for (size_t head = first_head; head < end_head; ++head) {
      for (size_t query = first_query; query < end_query; ++query) {
        if (merges) {
          partials.softmaxes()[partials.IndexOf(row.index, head, query) + key_part] = item.SoftmaxOf(head, query);
        } else {
          row.Finish(head, query, item.SoftmaxOf(head, query).sum);
        }
      }
    }
  });

  for (size_t row = 0; merges && row < tiling.rows(); ++row) {
    const size_t index = row * tiling.key_parts;
    row_at(row / tiling.queries / tiling.heads)
        .Merge(row / tiling.queries % tiling.heads, row % tiling.queries, partials.softmaxes() + index,
               partials.means + index * tiling.value_size);
  }
}

}  // namespace mortise::aicore
