#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <string>

namespace mortise::host {

// A session's totals, over all its gears and compilations. Times are in nanoseconds.
struct Counters {
  using Count = std::atomic<uint64_t>;
  struct OfStore {
    Count tasks;
    Count time;
  };

  Count runs;
  Count errors;
  Count fallbacks;  // Times that work moved, because a store was lost or gave back a node.
  Count compilations;
  Count segments;
  Count plans_made;
  Count plan_time;
  std::map<std::string, OfStore> stores;  // It has every store before the first run.
};

}  // namespace mortise::host
