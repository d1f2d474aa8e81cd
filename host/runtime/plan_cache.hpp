#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <mutex>
#include <span>

#include "base/recent.hpp"
#include "planner/plan.hpp"

namespace mortise::host {

// The recent plans of one compilation. Any thread may use it, and none holds its lock for longer than a look-up, so a
// run that has its plans never waits for one that is making others.
class PlanCache {
 public:
  // A segment by its graph and first node; or, with no graph, the fetching of a value by its id.
  using Key = std::pair<const Graph*, size_t>;

  // Null if no plan's guards hold for the run's values.
  std::shared_ptr<const Plan> Find(Key key, std::span<const RunValue> slots) {
    const std::scoped_lock lock(mutex_);
    return plans_[key].Find([&](const Plan& plan) { return plan.Suits(slots); });
  }

  void Add(Key key, std::shared_ptr<const Plan> plan) {
    // Releasing a plan's tasks calls their stores, so it happens after the lock is given up.
    std::shared_ptr<const Plan> forgotten;
    const std::scoped_lock lock(mutex_);
    forgotten = plans_[key].Add(std::move(plan));
  }

 private:
  std::mutex mutex_;
  boost::unordered_flat_map<Key, Recent<const Plan, kMaxPlansPerSegment>> plans_;
};

}  // namespace mortise::host
