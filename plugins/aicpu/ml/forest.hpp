// Trees in the form that is quickest to walk.
//
// A step has no branch, so the processor takes the steps of several walks at once and never guesses wrong. For that,
// every test is the same one. A row's features first become *keys*: unsigned integers in the order of the numbers, with
// 0 for NaN. A node then asks whether a key is in a range, which may wrap around. That one comparison says <, <=, >,
// >=,
// == and !=, and where a missing value goes. A set of values takes a few such nodes.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "common/function_ref.hpp"
#include "ml/scores.hpp"
#include "ml/trees.hpp"

namespace mortise::aicpu {

// For features, thresholds and weights of type T. It borrows its table.
template <class T>
class Forest {
 public:
  using Key = std::conditional_t<sizeof(T) == sizeof(uint32_t), uint32_t, uint64_t>;

  // The walks that are taken together. Their positions fit in registers, and their steps fill the time of one.
  static constexpr int64_t kLanes = 8;

  // A leaf has every key in its range, and is its own `inside`. So a walk that has ended stays where it is.
  struct Step {
    Key low;  // A leaf has no use for it, and keeps here its weight, or else its number among the leaves.
    Key span;
    uint32_t key;     // Where its feature's keys start, among those of kLanes rows.
    uint32_t inside;  // The next step for a key in the range. For any other key it is the one after that.
  };
  struct Root {
    uint32_t step;
    uint32_t depth;
  };
  struct Vote {
    Key target;
    T weight;
  };

  static Key KeyOf(T number) {
    constexpr Key kSign = ~(~Key{0} >> 1);
    const auto bits = std::bit_cast<Key>(number + T{0});  // Adding makes the two zeros one.
    const Key key = (bits & kSign) != 0 ? ~bits : bits | kSign;
    return std::isnan(number) ? 0 : key;
  }

  // Takes time linear in the number of nodes, and throws if they form a cycle.
  static void Write(const Trees& trees, TableWriter& table);
  explicit Forest(TableReader& table);

  int64_t target_count() const { return target_count_; }

  // Writes [rows, targets] scores, and calls `finish` with each row, its scores and whether any leaf voted for each.
  // The votes are taken in the order of the trees, so a row's scores depend on neither its batch nor the threads.
  using Finish = FunctionRef<void(int64_t row, Span<T> scores, const uint8_t* has_votes)>;
  void Score(ThreadPool pool, const FeatureRows<T>& x, T* scores, Finish finish) const;

 private:
  class Block;

  int64_t target_count_;
  Trees::Aggregate aggregate_;
  Span<const int64_t> features_;  // Those that any node tests, in rising order.
  Span<const Root> roots_;
  Span<const Step> steps_;
  // As [leaves, targets], if each leaf adds to every score, as those of a random forest do.
  Span<const T> dense_votes_;
  // Otherwise each leaf has a list. All three are empty if each has just a weight to add to the first score.
  Span<const uint32_t> vote_starts_;
  Span<const Vote> votes_;
};

}  // namespace mortise::aicpu
