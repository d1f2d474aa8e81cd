// Walks rows through a Forest, and counts the votes.
#include <algorithm>
#include <array>
#include <utility>

#include "common/parallel.hpp"
#include "ml/forest.hpp"

namespace mortise::aicpu {
namespace {

// A block of rows goes through one tree after another. The more rows, the more seldom a tree is fetched from memory,
// but their keys and scores must stay in the cache beside it.
constexpr int64_t kMostRowsInBlock = 256;
constexpr int64_t kMostValuesInBlock = 1 << 15;
// Enough walks to outweigh handing them to another thread.
constexpr int64_t kWalksPerTask = 1024;
// Most walks through a lopsided tree end long before its full depth.
constexpr uint32_t kStepsBetweenChecks = 4;

}  // namespace

// Some consecutive rows, as keys in [groups, features, kLanes].
template <class T>
class Forest<T>::Block {
 public:
  Block(const Forest& forest, const FeatureRows<T>& x, int64_t first_row, int64_t rows, T* all_scores)
      : forest_(forest),
        first_row_(first_row),
        rows_(rows),
        group_size_(std::ssize(forest.features_) * kLanes),
        keys_(CeilDiv(rows, kLanes) * group_size_),
        scores_(all_scores + first_row * forest.target_count_),
        has_votes_(rows * forest.target_count_) {
    for (int64_t row = 0; row < rows; ++row) {
      const Span<const T> values = x[first_row + row];
      Key* keys = keys_.data() + KeysStart(row);
      for (size_t i = 0; i < forest.features_.size(); ++i) keys[i * kLanes] = KeyOf(values[forest.features_[i]]);
    }
    std::fill_n(scores_, has_votes_.size(), T{0});
  }

  // Calls reach(tree, row, leaf) for every row and each of these trees. For one row, the calls are in the trees' order.
  template <class Reach>
  void FindLeaves(int64_t begin, int64_t end, const Reach& reach) const {
    const Root* roots = forest_.roots_.data();
    const int64_t grouped_rows = rows_ / kLanes * kLanes;
    for (int64_t tree = begin; tree < end && grouped_rows > 0; ++tree) {
      for (int64_t row = 0; row < grouped_rows; row += kLanes) {
        Lanes at;
        at.fill(roots[tree].step);
        Walk<1>(keys_.data() + KeysStart(row), roots[tree].depth, at);
        for (int64_t lane = 0; lane < kLanes; ++lane) reach(tree, row + lane, forest_.steps_[at[lane]].low);
      }
    }
    // Each row that is left over fills the lanes with trees instead.
    for (int64_t tree = begin; tree < end && grouped_rows < rows_; tree += kLanes) {
      const int64_t count = std::min(kLanes, end - tree);
      Lanes starts;
      uint32_t depth = 0;
      for (int64_t lane = 0; lane < kLanes; ++lane) {
        const Root& root = roots[tree + std::min(lane, count - 1)];
        starts[lane] = root.step;
        depth = std::max(depth, root.depth);
      }
      for (int64_t row = grouped_rows; row < rows_; ++row) {
        Lanes at = starts;
        Walk<0>(keys_.data() + KeysStart(row), depth, at);
        for (int64_t lane = 0; lane < count; ++lane) reach(tree + lane, row, forest_.steps_[at[lane]].low);
      }
    }
  }

  // Calls `body` with a function like FindLeaves's `reach`, which adds the leaf's votes to the row's scores.
  template <class Body>
  void WithCounter(const Body& body) {
    const int64_t width = forest_.target_count_;
    T* const scores = scores_;
    uint8_t* const has_votes = has_votes_.data();
    if (!forest_.dense_votes_.empty()) {
      std::ranges::fill(has_votes_, 1);
      return body([=, weights = forest_.dense_votes_.data()](int64_t /*tree*/, int64_t row, Key leaf) {
        for (int64_t i = 0; i < width; ++i) scores[row * width + i] += weights[leaf * width + i];
      });
    }
    if (forest_.vote_starts_.empty()) {
      for (int64_t row = 0; row < rows_; ++row) has_votes[row * width] = 1;
      return body([=](int64_t /*tree*/, int64_t row, Key leaf) { scores[row * width] += std::bit_cast<T>(leaf); });
    }
    const auto count_by = [&, starts = forest_.vote_starts_, votes = forest_.votes_](const auto& combine) {
      body([=](int64_t /*tree*/, int64_t row, Key leaf) {
        for (const Vote vote : votes.first(starts[leaf + 1]).subspan(starts[leaf])) {
          const size_t at = row * width + vote.target;
          scores[at] = combine(scores[at], vote.weight, std::exchange(has_votes[at], 1) == 0);
        }
      });
    };
    if (Adds(forest_.aggregate_)) {
      return count_by([](T score, T weight, bool /*is_first*/) { return score + weight; });
    }
    count_by([is_min = forest_.aggregate_ == Trees::Aggregate::kMin](T score, T weight, bool is_first) {
      return is_first || (is_min ? weight < score : weight > score) ? weight : score;
    });
  }

  void FinishRows(Finish finish) const {
    const int64_t width = forest_.target_count_;
    if (forest_.aggregate_ == Trees::Aggregate::kAverage) {
      for (T& score : Span<T>(scores_, rows_ * width)) score /= static_cast<T>(forest_.roots_.size());
    }
    for (int64_t row = 0; row < rows_; ++row) {
      finish(first_row_ + row, Span<T>(scores_ + row * width, width), has_votes_.data() + row * width);
    }
  }

 private:
  using Lanes = std::array<uint32_t, kLanes>;

  int64_t KeysStart(int64_t row) const { return row / kLanes * group_size_ + row % kLanes; }

  // Moves every lane to its leaf. With a stride of 1 the lanes have a row each, and with 0 they share one.
  template <size_t kStride>
  [[gnu::noinline]] void Walk(const Key* keys, uint32_t depth, Lanes& lanes) const {
    const Step* steps = forest_.steps_.data();
    const auto next = [&](uint32_t position, size_t lane) -> uint32_t {
      const Step& step = steps[position];
      return step.inside + (keys[step.key + lane * kStride] - step.low > step.span ? 1 : 0);
    };
    [&]<size_t... kLane>(std::index_sequence<kLane...>) {
      Lanes at = lanes;
      while (depth > 0) {
        --depth;
        ((at[kLane] = next(at[kLane], kLane)), ...);
        const bool is_check_due = depth > 0 && depth % kStepsBetweenChecks == 0;
        if (is_check_due && ((steps[at[kLane]].inside == at[kLane]) && ...)) break;
      }
      lanes = at;
    }(std::make_index_sequence<kLanes>());
  }

  const Forest& forest_;
  int64_t first_row_;
  int64_t rows_;
  int64_t group_size_;
  std::vector<Key> keys_;
  T* scores_;
  std::vector<uint8_t> has_votes_;
};

template <class T>
void Forest<T>::Score(ThreadPool pool, const FeatureRows<T>& x, T* scores, Finish finish) const {
  if (!features_.empty() && features_.back() >= x.width()) {
    Fail("a row of X has ", x.width(), " values, but a tree tests feature ", features_.back());
  }
  const int64_t rows = x.rows();
  const int64_t trees = std::ssize(roots_);
  const int64_t threads = std::clamp<int64_t>(rows * trees / kWalksPerTask, 1, pool.thread_count());

  // With too few rows to share, the threads share the trees, and their votes are counted afterwards.
  if (threads > 1 && rows < threads * kLanes) {
    Block block(*this, x, 0, rows, scores);
    std::vector<Key> leaves(trees * rows);
    ParallelTasks(pool, threads, [&](int64_t task, int64_t /*worker*/) {
      block.FindLeaves(trees * task / threads, trees * (task + 1) / threads,
                       [&](int64_t tree, int64_t row, Key leaf) { leaves[tree * rows + row] = leaf; });
    });
    block.WithCounter([&](const auto& count) {
      for (int64_t tree = 0; tree < trees; ++tree) {
        for (int64_t row = 0; row < rows; ++row) count(tree, row, leaves[tree * rows + row]);
      }
    });
    return block.FinishRows(finish);
  }

  const int64_t fitting = kMostValuesInBlock / (std::ssize(features_) + target_count_);
  const int64_t wanted = std::max<int64_t>(std::min({kMostRowsInBlock, fitting, CeilDiv(rows, threads)}), 1);
  const int64_t block_rows = CeilDiv(wanted, kLanes) * kLanes;
  ParallelTasks(pool, CeilDiv(rows, block_rows), [&](int64_t task, int64_t /*worker*/) {
    Block block(*this, x, task * block_rows, std::min(block_rows, rows - task * block_rows), scores);
    block.WithCounter([&](const auto& count) { block.FindLeaves(0, trees, count); });
    block.FinishRows(finish);
  });
}

template void Forest<float>::Score(ThreadPool, const FeatureRows<float>&, float*, Finish) const;
template void Forest<double>::Score(ThreadPool, const FeatureRows<double>&, double*, Finish) const;

}  // namespace mortise::aicpu
