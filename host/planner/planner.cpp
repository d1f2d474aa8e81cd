#include "planner/planner.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>

#include "planner/memory.hpp"
#include "registry/single_op.hpp"

namespace mortise::host {
namespace {

void LoadObservers(const Model& model, Plan& plan) {
  std::map<Observer*, std::vector<ShapedProbe>> probes;
  for (const ShapedProbe& shaped : plan.probes) probes[shaped.probe->observer].push_back(shaped);
  std::map<Observer*, std::shared_ptr<PlanObserver>> loaded;
  for (const auto& [observer, own] : probes) loaded[observer] = observer->Load(model, own);
  for (const ShapedProbe& shaped : plan.probes) plan.observers.push_back(loaded[shaped.probe->observer]);
}

}  // namespace

Planner::Planner(CompiledModel& compiled, LayoutCache& layout_cache, const Graph& graph)
    : compiled_(compiled),
      layout_cache_(layout_cache),
      graph_(graph),
      liveness_(graph),
      is_skipped_(graph.nodes.size()),
      node_caches_(std::make_shared<NodeCache[]>(graph.nodes.size())) {
  if (&graph != &compiled.model.graph) return;
  for (size_t i = 0; i < graph.outputs.size(); ++i) model_outputs_.try_emplace(graph.outputs[i], i);
}

Planner::Planner(const Planner& whole, const std::vector<ValueId>& wanted)
    : compiled_(whole.compiled_),
      layout_cache_(whole.layout_cache_),
      graph_(whole.graph_),
      liveness_(whole.liveness_),
      is_skipped_(FindDeadNodes(graph_.nodes, wanted)),
      node_caches_(whole.node_caches_) {
  for (const ValueId id : wanted) model_outputs_.insert(*whole.model_outputs_.find(id));
}

OrRefusals<std::shared_ptr<const Plan>> Planner::PlanSegment(size_t begin, std::span<const RunValue> slots,
                                                             const RunControl& control) {
  auto plan = std::make_shared<Plan>();
  Propagation propagation(compiled_, slots);
  Layout layout(compiled_, layout_cache_, slots, *plan);
  const size_t end = plan->end = AddNodes(begin, propagation, layout, control);
  plan->guards = propagation.guards();

  if (end > begin) {
    AddExports(begin, *plan, slots, layout);
  } else if (!propagation.out_of_reach().empty()) {
    plan->fetches = propagation.out_of_reach();
    return plan;
  } else if (!HasData(graph_.nodes[begin], slots)) {
    return nullptr;
  } else if (auto single_op = SingleOpFor(begin)) {
    // Every input's value is at hand, and even that gives no shape. So the node has to run.
    plan->single_op = *std::move(single_op);
    ++plan->end;
  } else {
    layout.refusals().push_back(single_op.error());
  }
  if (!layout.refusals().empty()) {
    FindLaterRefusals(end, propagation, layout);
    return std::unexpected(std::move(layout.refusals()));
  }

  Finish(layout, *plan);
  return plan;
}

void Planner::Finish(Layout& layout, Plan& plan) const {
  PlanMemory(*compiled_.stores, layout.Finish(), plan);
  LoadObservers(compiled_.model, plan);
  for (const Guard& guard : plan.guards) {
    if (!liveness_.IsLiveAt(guard.value, plan.end)) plan.dying.push_back(guard.value);
  }
}

size_t Planner::AddNodes(size_t begin, Propagation& propagation, Layout& layout, const RunControl& control) {
  size_t position = begin;
  for (; position < graph_.nodes.size(); ++position) {
    if (Skips(position)) continue;
    const Node& node = graph_.nodes[position];
    if (node.store == kHostStore) break;
    control.ThrowIfCancelled();
    const std::shared_ptr<ShapedNode>& shaped = propagation.Visit(node, node_caches_[position]);
    if (!shaped->is_plannable && !shaped->results) break;
    layout.AddNode(node, shaped);
    for (const Probe* probe : compiled_.probes.After(node)) layout.AddProbe(*probe, node);
  }
  return position;
}

void Planner::AddExports(size_t begin, Plan& plan, std::span<const RunValue> slots, Layout& layout) const {
  // What a subgraph returns goes on to the nodes of its enclosing graph, or to its next iteration.
  const auto is_read_later = [&](ValueId id) {
    return model_outputs_.contains(id) ? liveness_.IsReadFrom(id, plan.end) : liveness_.IsLiveAt(id, plan.end);
  };
  for (size_t position = begin; position < plan.end; ++position) {
    if (Skips(position)) continue;
    const Node& node = graph_.nodes[position];
    node.ForEachOutput([&](ValueId id) {
      if (const auto output = model_outputs_.find(id); output != model_outputs_.end()) {
        plan.wishes.emplace_back(id, slots[id].wish);
        layout.ExportOutput(id, node, output->second, is_read_later(id));
      } else if (is_read_later(id)) {
        layout.ExportAsItIs(id);
      }
    });
  }
  for (const Guard& guard : plan.guards) {
    if (layout.HasNewCopies(guard.value) && is_read_later(guard.value)) layout.ExportAsItIs(guard.value);
  }
  for (const auto& [id, wish] : plan.wishes) {
    // A later segment may have to start the run again, which it can after an append but not after other changes.
    if (wish.overwrites != kAbsent && MayOverwrite(wish.overwrites, begin, plan.end))
      layout.ExportInPlace(id, wish.overwrites, plan.end < graph_.nodes.size());
  }
}

// An earlier segment that has read the input may have left a view of it.
bool Planner::MayOverwrite(ValueId input, size_t begin, size_t end) const {
  return !liveness_.IsLiveAt(input, end) && !liveness_.AreElementsReadBefore(input, begin);
}

// Placing the model again is slow, so it should be done once. This tries every later node whose shapes do not have to
// wait for a run. Subgraphs are left alone, since they may never be entered.
void Planner::FindLaterRefusals(size_t begin, Propagation& propagation, Layout& layout) {
  boost::unordered_flat_set<ValueId> unknown;
  for (size_t position = begin; position < graph_.nodes.size(); ++position) {
    if (Skips(position)) continue;
    const Node& node = graph_.nodes[position];
    bool can_be_tried = node.store != kHostStore;
    node.ForEachRead([&](ValueId id) { can_be_tried = can_be_tried && !unknown.contains(id); });
    if (can_be_tried) {
      const std::shared_ptr<ShapedNode>& shaped = propagation.Visit(node, node_caches_[position]);
      if (shaped->is_plannable || shaped->results) {
        layout.AddNode(node, shaped);
        continue;
      }
    }
    node.ForEachOutput([&](ValueId id) {
      const ValueType& type = compiled_.model[id].type;
      if (!type.is_plannable()) return void(unknown.insert(id));
      propagation.Assume(id, type);
      layout.AddPlaceholder(id, type, node);
    });
  }
}

bool Planner::HasData(const Node& node, std::span<const RunValue> slots) const {
  return std::ranges::all_of(
      node.inputs, [&](ValueId id) { return id == kAbsent || compiled_.model[id].constant || slots[id].exists(); });
}

std::expected<std::shared_ptr<const SingleOp>, LateRefusal> Planner::SingleOpFor(size_t position) {
  const Node& node = graph_.nodes[position];
  StoreSession& store = (*compiled_.stores)[node.store];
  if (node.is_group())
    return std::unexpected(LateRefusal(node, store, "a shape in the group that it claimed depends on data"));
  ShapedNode& shaped = *node_caches_[position].last;
  return TryOnStore(node, store, [&] {
    if (!shaped.single_op) shaped.single_op = std::make_shared<SingleOp>(store, compiled_.model, node, *shaped.types);
    return shaped.single_op;
  });
}

std::shared_ptr<const Plan> Planner::PlanFetch(ValueId id, std::span<const RunValue> slots) {
  auto plan = std::make_shared<Plan>();
  const Guard& guard = plan->guards.emplace_back(id, slots[id]);
  Layout layout(compiled_, layout_cache_, slots, *plan);
  layout.Fetch(id, guard.type);
  // The segment that made the value has seen to it that there is a conversion, so this is a store's mistake.
  if (!layout.refusals().empty()) Throw(Code::kFailed, Describe(layout.refusals()[0]));
  PlanMemory(*compiled_.stores, layout.Finish(), *plan);
  return plan;
}

}  // namespace mortise::host
