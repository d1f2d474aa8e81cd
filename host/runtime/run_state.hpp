#pragma once

#include <span>
#include <vector>

#include "runtime/launcher.hpp"

namespace mortise::host {

// The values of one run, in a slot for each id. The next run reuses it, and so allocates nothing.
class RunState {
 public:
  explicit RunState(const CompiledModel& compiled)
      : usage(compiled.stores->size()), slots_(compiled.model.values.size()), is_used_(slots_.size()) {}

  std::span<const RunValue> slots() const { return slots_; }
  // For writing.
  RunValue& Slot(ValueId id) {
    if (!is_used_[id]) used_.push_back(id);
    is_used_[id] = true;
    return slots_[id];
  }
  void Release(ValueId id) { slots_[id].Release(); }
  void ReleaseAll() {
    for (const ValueId id : used_) Release(id);
    bound.clear();
  }

  std::vector<StoreUsage> usage;  // By store.
  std::vector<Replica> bound;     // The buffers of the plan that is being launched.
  std::vector<int64_t> computed;  // The memory of its kComputed bindings.
  ValueType type;                 // Scratch, for that of an output at the run's length.

 private:
  std::vector<RunValue> slots_;
  std::vector<bool> is_used_;
  std::vector<ValueId> used_;
};

}  // namespace mortise::host
