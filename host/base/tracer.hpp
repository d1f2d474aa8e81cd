// Receives the times of phases and tasks. The profiler implements it; without a tracer, nothing reads the clock for it.
#pragma once

#include <chrono>
#include <string_view>

namespace mortise::host {

using Clock = std::chrono::steady_clock;

struct Step;
struct CompiledModel;

// Any thread may call it, and what it reports ran on that thread unless `thread` says otherwise.
class Tracer {
 public:
  struct Interval {
    Clock::time_point start = Clock::now();
    Clock::time_point end = start;

    Interval UntilNow() const { return {start, Clock::now()}; }
  };

  virtual ~Tracer() = default;
  virtual void OnPhase(const char* category, std::string_view name, Interval time) = 0;
  virtual void OnStep(const CompiledModel& compiled, const Step& step, Interval time) = 0;
  // One thread's share of a parallel loop.
  virtual void OnWork(int thread, Interval time) = 0;
};

// Reports its own lifetime, if there is a tracer.
class Phase {
 public:
  Phase(Tracer* tracer, const char* category, std::string_view name)
      : tracer_(tracer), category_(category), name_(name) {
    if (tracer_ != nullptr) start_ = Clock::now();
  }
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;
  ~Phase() {
    if (tracer_ != nullptr) tracer_->OnPhase(category_, name_, {start_, Clock::now()});
  }

 private:
  Tracer* tracer_;
  const char* category_;
  std::string_view name_;
  Clock::time_point start_;
};

}  // namespace mortise::host
