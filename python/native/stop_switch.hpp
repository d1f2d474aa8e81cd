#pragma once

#include <cstdint>
#include <vector>

namespace mortise::python {

// Cancels every run that is given it, for as long as it is on. A run watches one flag, which Ctrl-C may set too, so the
// switch sets the flag of each. All of it needs the GIL.
class StopSwitch {
 public:
  // Ties a run's flag to the switch, which may be null, for its own lifetime.
  class Watch {
   public:
    Watch(StopSwitch* stop, volatile int32_t* flag) : stop_(stop), flag_(flag) {
      if (stop_ != nullptr) stop_->flags_.push_back(flag_);
    }
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch() {
      if (stop_ != nullptr) std::erase(stop_->flags_, flag_);
    }

   private:
    StopSwitch* stop_;
    volatile int32_t* flag_;
  };

  bool is_on() const { return is_on_; }
  void Set(bool is_on) {
    is_on_ = is_on;
    if (!is_on) return;
    for (volatile int32_t* flag : flags_) __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
  }

 private:
  bool is_on_ = false;
  std::vector<volatile int32_t*> flags_;
};

}  // namespace mortise::python
