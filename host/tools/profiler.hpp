#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/tracer.hpp"

namespace mortise::host {

class Profiler final : public Tracer {
 public:
  void OnPhase(const char* category, std::string_view name, Interval time) override;
  void OnStep(const CompiledModel& compiled, const Step& step, Interval time) override;
  void OnWork(int thread, Interval time) override;

  // A Chrome trace, with the totals by operator and store under the key "operators".
  std::string Report() const;

 private:
  struct Event {
    const char* category;
    std::string name;
    Interval time;
    int thread;
    std::string store;
    std::vector<std::string> nodes;
    double flops = 0;
  };
  struct Total {
    size_t count = 0;
    Clock::duration time{};
    double flops = 0;
  };

  void Add(Event event);

  const Clock::time_point origin_ = Clock::now();
  mutable std::mutex mutex_;
  std::vector<Event> events_;
  size_t dropped_ = 0;
  std::map<std::pair<std::string, std::string>, Total> totals_;
};

}  // namespace mortise::host
