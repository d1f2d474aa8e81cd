#pragma once

#include <optional>
#include <set>
#include <span>
#include <vector>

#include "compiler/compile.hpp"
#include "planner/plan.hpp"

namespace mortise::host {

// Tells, from the plans that one segment has needed, whether it is decoding, and which of its inputs' sizes grow.
// A wrong guess costs only time, since a plan's guards check all that it assumed.
class LengthGuesser {
 public:
  // What has grown since the segment was last planned, as linear in one length, which is now `low`.
  std::optional<Lengths> Guess(const CompiledModel& compiled, const std::vector<Guard>& guards);
  // No plan can serve all the lengths of the last guess, so the same sizes are not suggested again.
  void GiveUp() { hopeless_.insert(guessed_); }

 private:
  using Sizes = std::vector<std::pair<ValueId, size_t>>;  // Axes, or positions of elements.

  std::vector<Guard> previous_;
  Sizes guessed_;
  std::optional<int64_t> guessed_at_;
  int misses_in_a_row_ = 0;
  std::set<Sizes> hopeless_;
};

}  // namespace mortise::host
