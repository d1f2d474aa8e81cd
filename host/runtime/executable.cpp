#include "runtime/executable.hpp"

#include <algorithm>
#include <boost/scope/scope_exit.hpp>
#include <chrono>

#include "runtime/graph_run.hpp"

namespace mortise::host {

Executable::Executable(std::unique_ptr<CompiledModel> compiled, Counters& counters, Tracer* tracer)
    : compiled_(std::move(compiled)), counters_(counters), tracer_(tracer), buffers_(stores()) {
  std::vector<bool> has_nodes(stores().size());
  ForEachNode(model().graph, [&](const Node& node) {
    if (node.store != kHostStore) has_nodes[node.store] = true;
  });
  const auto input = std::make_shared<const Operator>(MORTISE_DOMAIN, "Input");
  for (StoreId store = 0; store < stores().size(); ++store) {
    input_makers_.push_back({.name = "input", .op = input, .store = store});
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

// Any store may be asked first to convert a standard format in host memory.
const Node& Executable::MakerOf(Storage storage) const {
  return input_makers_[std::max({storage.format.owner, storage.space.store, StoreId{0}})];
}

Executable::Turns Executable::EnterStores(const RunControl& control) {
  Turns turns;
  for (Turnstile* limit : run_limits_) turns.push_back(limit->Enter(control));
  return turns;
}

LateRefusals Executable::Run(std::span<const Tensor* const> inputs, std::span<Destination> outputs,
                             RunControl control) {
  const Turns turns = EnterStores(control);
  const Graph& graph = model().graph;
  const std::shared_ptr<Selection> selection = std::ranges::any_of(outputs, &Destination::is_skipped)
                                                   ? selections_.For(planners_.at(&graph), graph, outputs)
                                                   : nullptr;
  const FreeList<RunState>::Loan state = states_.Borrow(*compiled_);
  const boost::scope::scope_exit end_run([&] { EndRun(*state); });
  GraphRun run(*this, *state, control, outputs, selection.get());
  for (size_t i = 0; i < inputs.size(); ++i) run.WriteInput(graph.inputs[i], *inputs[i]);
  // A value that is several outputs is made for the first of them.
  for (size_t i = outputs.size(); i-- > 0;) state->Slot(graph.outputs[i]).wish = outputs[i].wish;
  run.Show(compiled_->probes.AtStart());
  if (!run.Run(graph)) return run.TakeRefusals();
  Deliver(run, outputs);
  has_served_.store(true, std::memory_order_relaxed);
  return {};
}

Tensor Executable::Fetch(size_t input, const Tensor& value) {
  const Turns turns = EnterStores({});
  const FreeList<RunState>::Loan state = states_.Borrow(*compiled_);
  const boost::scope::scope_exit end_run([&] { EndRun(*state); });
  GraphRun run(*this, *state, {}, {});
  run.WriteInput(model().graph.inputs[input], value);
  return run.ReadOnHost(model().graph.inputs[input]);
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
  return MakePlan({&graph, 0}, nullptr, slots, {});
}

OrRefusals<std::shared_ptr<const Plan>> Executable::MakePlan(PlanCache::Key key, Selection* selection,
                                                             std::span<const RunValue> slots,
                                                             const RunControl& control) {
  const Turnstile::Turn turn = stores().planning().Enter(control);
  // The run before us in the queue may have had the same shapes.
  if (std::shared_ptr<const Plan> plan = FindPlan(key, selection, slots)) return plan;

  const Phase phase(tracer_, "compile", "plan");
  const Clock::time_point start = Clock::now();
  const auto [graph, position] = key;
  Planner& planner =
      selection != nullptr ? selection->planner : planners_.at(graph != nullptr ? graph : &model().graph);
  PlanCache& plans = PlansOf(selection);
  auto plan = graph != nullptr ? planner.PlanSegment(position, slots, control)
                               : planner.PlanFetch(static_cast<ValueId>(position), slots);
  if (!plan || !*plan) return plan;
  if (graph == &model().graph && position == 0 && selection == nullptr) CloseIfFinal(**plan);
  // The plan for all lengths may start only at the next.
  const auto for_lengths = graph != nullptr ? planner.PlanForLengths(position, **plan, slots, control) : nullptr;
  if (for_lengths) plans.Add(key, for_lengths);
  if (for_lengths && for_lengths->Suits(slots)) {
    plan = for_lengths;
  } else {
    plans.Add(key, *plan);
  }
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
