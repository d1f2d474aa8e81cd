#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/free_list.hpp"
#include "base/turnstile.hpp"
#include "planner/planner.hpp"
#include "runtime/buffer_pool.hpp"
#include "runtime/counters.hpp"
#include "runtime/destination.hpp"
#include "runtime/plan_cache.hpp"
#include "runtime/run_state.hpp"
#include "runtime/selection.hpp"

namespace mortise::host {

// One compilation of a model, with its plans and the memory of its runs. Many threads may run it at once.
class Executable {
 public:
  // The counters and the tracer, which may be null, must outlive it.
  Executable(std::unique_ptr<CompiledModel> compiled, Counters& counters, Tracer* tracer);

  const CompiledModel& compiled() const { return *compiled_; }
  const Model& model() const { return compiled_->model; }
  const StoreSet& stores() const { return *compiled_->stores; }
  // Whether any run has succeeded.
  bool has_served() const { return has_served_; }
  Counters& counters() const { return counters_; }
  Tracer* tracer() const { return tracer_; }

  // The inputs must suit the model. Their data may be in any storage of its stores.
  // If stores give back nodes, the run stops there, and this returns their refusals.
  [[nodiscard]] LateRefusals Run(std::span<const Tensor* const> inputs, std::span<Destination> outputs,
                                 RunControl control);
  // Such a value of an input, in ND format and host memory.
  Tensor Fetch(size_t input, const Tensor& value);

  // Plans the first segment for inputs of these types. Null if that takes their data.
  OrRefusals<std::shared_ptr<const Plan>> Prepare(std::span<const ValueType> inputs);

  // The rest is for a run in progress. FindPlan returns null if the run's values suit no plan so far.
  // `selection` is null unless the key is of the model's own graph, and the run skips nodes of it.
  std::shared_ptr<const Plan> FindPlan(PlanCache::Key key, Selection* selection, std::span<const RunValue> slots) {
    return PlansOf(selection).Find(key, slots);
  }
  OrRefusals<std::shared_ptr<const Plan>> MakePlan(PlanCache::Key key, Selection* selection,
                                                   std::span<const RunValue> slots, const RunControl& control);
  FreeList<Launcher>::Loan BorrowLauncher() { return launchers_.Borrow(*compiled_, tracer_); }
  // What stands for the maker of an input that arrives in this storage: a node of the store that can read it.
  const Node& MakerOf(Storage storage) const;
  BufferPool& buffers() { return buffers_; }
  const Liveness& LivenessOf(const Graph& graph) const { return planners_.at(&graph).liveness(); }

 private:
  using Turns = boost::container::small_vector<Turnstile::Turn, 2>;

  PlanCache& PlansOf(Selection* selection) { return selection != nullptr ? selection->plans : plans_; }
  Turns EnterStores(const RunControl& control);
  void EndRun(RunState& state);
  void AddPlanners(const Graph& graph);
  void CloseIfFinal(const Plan& first);

  std::unique_ptr<CompiledModel> compiled_;
  std::vector<Turnstile*> run_limits_;  // Of the stores that allow only so many runs at once, in their order.
  std::vector<Node> input_makers_;      // By store.
  Counters& counters_;
  std::vector<Counters::OfStore*> store_counters_;
  Tracer* tracer_;
  std::atomic<bool> has_served_ = false;

  // These two, and changes to `compiled_`, need the turn of StoreSet::planning.
  LayoutCache layout_cache_;
  std::unordered_map<const Graph*, Planner> planners_;

  PlanCache plans_;
  Selections selections_;

  BufferPool buffers_;
  FreeList<Launcher> launchers_;
  FreeList<RunState> states_;
};

}  // namespace mortise::host
