// Runs that want only some of a model's outputs.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "planner/planner.hpp"
#include "runtime/destination.hpp"
#include "runtime/plan_cache.hpp"

namespace mortise::host {

// The plans of the model's own graph for one set of wanted outputs. Subgraphs keep their usual plans.
struct Selection {
  Selection(const Planner& whole, const Graph& graph, std::span<const Destination> outputs);

  std::vector<bool> skips_output;
  Planner planner;
  bool saves_work;
  PlanCache plans;
};

// The recent ones of a compilation. Any thread may use it.
class Selections {
 public:
  // Null if the wanted outputs need every node, so that the usual plans serve.
  std::shared_ptr<Selection> For(const Planner& whole, const Graph& graph, std::span<const Destination> outputs);

 private:
  std::mutex mutex_;
  Recent<Selection, kMaxSelections> recent_;
};

}  // namespace mortise::host
