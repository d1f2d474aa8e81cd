#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/turnstile.hpp"
#include "runtime/carried.hpp"
#include "runtime/executable.hpp"
#include "runtime/state_pairs.hpp"

namespace mortise::host {

// What a session carries from one run to the next, such as a decoder's cache. Any thread may use it, and they take
// turns.
class State {
 public:
  // `desc` has all of the model's inputs and outputs.
  State(StatePairs pairs, const ModelDesc& desc, size_t capacity);

  // Sessions that can share states have the same object.
  const StatePairs& pairs() const { return pairs_; }

  void Reset();
  // Whether a run that failed has spoilt it, so that it must be reset or set before the next.
  bool IsLost();
  // A copy in host memory. `name` is that of the input.
  Tensor Get(std::string_view name);
  void Set(std::string_view name, const Tensor& value);

  // The rest is for a run, which holds this turn.
  Turnstile::Turn Enter(const RunControl& control) { return in_use_.Enter(control); }
  std::span<Carried> values() { return values_; }
  bool is_lost() const;
  // The values may be in a store's memory or format, which only the executable that made them can be trusted to read.
  void MoveTo(const std::shared_ptr<Executable>& executable);
  void LoseWhatIsIn(const std::string& store);

 private:
  size_t Find(std::string_view name) const;
  Tensor Fetch(size_t position);

  StatePairs pairs_;
  Turnstile in_use_;
  std::shared_ptr<Executable> executable_;  // Of the last run. It outlives the memory that its stores gave.
  std::vector<Carried> values_;
};

}  // namespace mortise::host
