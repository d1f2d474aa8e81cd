#include "compiler/probes.hpp"

#include <algorithm>

#include "graph/narrow.hpp"

namespace mortise::host {
namespace {

bool HasOperand(const Node& node, ValueId id) {
  return std::ranges::contains(node.inputs, id) || std::ranges::contains(node.outputs, id);
}

bool IsFolded(const Model& model, ValueId id) {
  return model[id].constant || (model[id].twin != kAbsent && model[model[id].twin].constant);
}

}  // namespace

Probe& Probes::Add(Observer& observer, const Observer::Interest& interest, const Node& node) {
  return all_.emplace_back(&observer, all_.size(), node.name, node.op->type,
                           interest.inputs ? node.inputs : std::vector<ValueId>(), node.outputs);
}

void Probes::AddForUsersNodes(Model& source, const Observers& observers, const Log& log) {
  for (const std::shared_ptr<Observer>& observer : observers) {
    const Observer::Interest& interest = interests_.emplace_back(observer.get(), observer->InterestIn(source)).second;
    std::set<std::string> missing = interest.names;
    const auto is_named = [&](const std::string& name) {
      missing.erase(name);
      return interest.names.contains(name);
    };
    for (const ValueId id : source.graph.inputs) {
      if (!is_named(source[id].name) && !interest.every_task) continue;
      all_.push_back({observer.get(), all_.size(), source[id].name, "Data", {}, {id}});
    }
    const auto keep_visible = [&](ValueId id) { source[id].is_visible = true; };
    ForEachNode(source.graph, [&](const Node& node) {
      if (!is_named(node.name) && !interest.every_node) return;
      Add(*observer, interest, node);
      node.ForEachOutput(keep_visible);
      if (interest.inputs) node.ForEachRead(keep_visible);
    });
    for (const std::string& name : missing) log.Warn("the model has no layer '", name, "'");
  }
}

void Probes::Attach(const Model& placed, const Log& log) {
  if (interests_.empty()) return;
  std::vector<const Node*> order;
  std::unordered_map<ValueId, size_t> makers;  // By the value as the model declares it.
  ForEachNode(placed.graph, [&](const Node& node) {
    if (IsWidthConversion(placed, node)) return;
    node.ForEachOutput([&](ValueId id) { makers[Declared(placed, id)] = order.size(); });
    order.push_back(&node);
  });

  // A narrow value may exist as itself or as its float32 twin. The probe reads whichever the node before it uses, or
  // else whichever its maker wrote.
  const auto attach = [&](Probe& probe, const Node* after) {
    const auto source_of = [&](ValueId id) {
      const ValueId twin = id == kAbsent ? kAbsent : placed[id].twin;
      if (twin == kAbsent || (after != nullptr && HasOperand(*after, id))) return id;
      const bool is_made_wide =
          makers.contains(id) ? HasOperand(*order[makers.at(id)], twin) : placed[twin].constant.has_value();
      return is_made_wide || (after != nullptr && HasOperand(*after, twin)) ? twin : id;
    };
    const bool is_unrounded = std::ranges::find(interests_, probe.observer, &ObserverInterest::first)->second.unrounded;
    for (std::vector<ValueId>* side : {&probe.inputs, &probe.outputs}) {
      for (ValueId& id : *side) {
        id = Declared(placed, id);
        probe.sources.push_back(source_of(id));
        if (is_unrounded) id = probe.sources.back();
      }
    }
    due_[after].push_back(&probe);
  };

  for (Probe& probe : all_) {
    std::optional<size_t> last;
    bool is_there_at_start = false;
    for (const ValueId id : probe.outputs) {
      if (makers.contains(id)) last = std::max(last.value_or(0), makers.at(id));
      if (id != kAbsent && (IsFolded(placed, id) || std::ranges::contains(placed.graph.inputs, id)))
        is_there_at_start = true;
    }
    if (last || is_there_at_start) {
      attach(probe, last ? order[*last] : nullptr);
    } else if (std::ranges::any_of(interests_,
                                   [&](const auto& each) { return each.second.names.contains(probe.name); })) {
      log.Warn("layer '", probe.name, "' does not run, since no output needs it");
    }
  }
  for (const auto& [observer, interest] : interests_) {
    if (!interest.every_task) continue;
    for (const Node* node : order) attach(Add(*observer, interest, *node), node);
  }
}

std::span<const Probe* const> Probes::Due(const Node* node) const {
  if (due_.empty()) return {};
  const auto found = due_.find(node);
  return found != due_.end() ? found->second : std::span<const Probe* const>();
}

}  // namespace mortise::host
