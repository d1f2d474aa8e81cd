#include "runtime/executable.hpp"

#include <algorithm>
#include <boost/scope/scope_exit.hpp>
#include <chrono>

#include "runtime/graph_run.hpp"

namespace mortise::host {
namespace {

void Deliver(const Tensor& result, const Value& value, Tensor& destination) {
  if (!destination.data) {
    // Bytes that anything else holds are an input's, a constant's or another output's.
    destination = !value.constant && result.data.is_sole_owner() ? result : result.Clone();
    return;
  }
  if (destination.type != result.type || destination.byte_size != result.byte_size) {
    Reject("the tensor given for output '", value.name, "' is ", ToString(destination.type), "; wanted ",
           ToString(result.type));
  }
  if (destination.data.get() != result.data.get())
    std::ranges::copy(result.bytes(), static_cast<char*>(destination.data.get()));
}

}  // namespace

Executable::Executable(std::unique_ptr<CompiledModel> compiled, Counters& counters, Tracer* tracer)
    : compiled_(std::move(compiled)), counters_(counters), tracer_(tracer), buffers_(stores()) {
  std::vector<bool> has_nodes(stores().size());
  ForEachNode(model().graph, [&](const Node& node) {
    if (node.store != kHostStore) has_nodes[node.store] = true;
  });
  for (StoreId store = 0; store < stores().size(); ++store) {
    store_counters_.push_back(&counters.stores.at(stores()[store].name()));
    if (has_nodes[store] && stores()[store].run_limit() != nullptr) run_limits_.push_back(stores()[store].run_limit());
  }
  AddPlanners(model().graph);
}

void Executable::AddPlanners(const Graph& graph) {
  planners_.try_emplace(&graph, *compiled_, layout_cache_, graph);
  for (const Node& node : graph.nodes) {
    for (const Graph& subgraph : node.subgraphs) AddPlanners(subgraph);
  }
}

LateRefusals Executable::Run(std::span<const Tensor* const> inputs, std::span<Tensor* const> outputs,
                             RunControl control) {
  boost::container::small_vector<Turnstile::Turn, 2> turns;
  for (Turnstile* limit : run_limits_) turns.push_back(limit->Enter(control));
  const FreeList<RunState>::Loan state = states_.Borrow(*compiled_);
  const boost::scope::scope_exit end_run([&] { EndRun(*state); });
  const Graph& graph = model().graph;
  GraphRun run(*this, *state, control, outputs);
  for (size_t i = 0; i < inputs.size(); ++i) run.Write(graph.inputs[i], *inputs[i]);
  run.Show(compiled_->probes.AtStart());
  if (!run.Run(graph)) return run.TakeRefusals();
  for (size_t i = 0; i < outputs.size(); ++i) {
    Deliver(run.ReadOnHost(graph.outputs[i]), model()[graph.outputs[i]], *outputs[i]);
  }
  has_served_.store(true, std::memory_order_relaxed);
  return {};
}

void Executable::EndRun(RunState& state) {
  state.ReleaseAll();
  for (size_t store = 0; store < store_counters_.size(); ++store) {
    const StoreUsage usage = std::exchange(state.usage[store], {});
    if (usage.tasks == 0) continue;
    store_counters_[store]->tasks += usage.tasks;
    store_counters_[store]->time += std::chrono::nanoseconds(usage.time).count();
  }
}

OrRefusals<std::shared_ptr<const Plan>> Executable::Prepare(std::span<const ValueType> inputs) {
  const Graph& graph = model().graph;
  if (graph.nodes.empty() || graph.nodes[0].store == kHostStore) return nullptr;
  std::vector<RunValue> slots(model().values.size());
  for (size_t i = 0; i < inputs.size(); ++i) slots[graph.inputs[i]].tensor.type = inputs[i];
  return MakePlan({&graph, 0}, slots, {});
}

OrRefusals<std::shared_ptr<const Plan>> Executable::MakePlan(PlanCache::Key key, std::span<const RunValue> slots,
                                                             const RunControl& control) {
  const Turnstile::Turn turn = stores().planning().Enter(control);
  // The run before us in the queue may have had the same shapes.
  if (std::shared_ptr<const Plan> plan = plans_.Find(key, slots)) return plan;

  const Phase phase(tracer_, "compile", "plan");
  const Clock::time_point start = Clock::now();
  const auto [graph, position] = key;
  auto plan = graph != nullptr ? planners_.at(graph).PlanSegment(position, slots, control)
                               : planners_.at(&model().graph).PlanFetch(static_cast<ValueId>(position), slots);
  if (!plan || !*plan) return plan;
  if (graph == &model().graph && position == 0) CloseIfFinal(**plan);
  plans_.Add(key, *plan);
  ++counters_.plans_made;
  counters_.plan_time += std::chrono::nanoseconds(Clock::now() - start).count();
  return plan;
}

// If there can never be another plan, no store will ask for the originals of its derived constants again.
void Executable::CloseIfFinal(const Plan& first) {
  const Graph& graph = model().graph;
  const auto always_holds = [&](const Guard& guard) {
    return !guard.bytes && model()[guard.value].type.is_plannable();
  };
  if (first.end < graph.nodes.size() || first.single_op) return;
  if (!std::ranges::all_of(first.guards, always_holds) || !compiled_->probes.empty()) return;
  std::vector<bool> is_needed(model().values.size());
  const auto need = [&](ValueId id) { is_needed[id] = true; };
  std::ranges::for_each(graph.outputs, need);
  std::ranges::for_each(first.constants_read, need);
  for (const Node& node : graph.nodes) {
    if (IsShapeArithmetic(model(), node)) node.ForEachRead(need);
  }
  DropConstants(compiled_->model, [&](ValueId id) { return is_needed[id]; });
  compiled_->is_closed = true;
}

}  // namespace mortise::host
