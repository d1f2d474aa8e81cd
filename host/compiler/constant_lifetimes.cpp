#include "compiler/constant_lifetimes.hpp"

#include "graph/narrow.hpp"

namespace mortise::host {

ConstantLifetimes::ConstantLifetimes(const Compilation& compilation, const std::vector<Node>& nodes,
                                     const std::vector<ValueId>& wanted, bool is_whole_model)
    : model_(compilation.model) {
  // An observer is shown the values of folded nodes too.
  if (!compilation.options.observers.empty()) return;
  const auto own = [&](ValueId id) { readers_.try_emplace(Declared(model_, id)); };
  for (const Node& node : nodes) {
    node.ForEachOutput(own);
    if (is_whole_model) node.ForEachRead(own);
  }
  for (const ValueId id : wanted) readers_.erase(Declared(model_, id));
  for (const Node& node : nodes) AddReader(node);
}

void ConstantLifetimes::AddReader(const Node& node) {
  node.ForEachRead([&](ValueId id) {
    if (const auto found = readers_.find(Declared(model_, id)); found != readers_.end()) ++found->second;
  });
}

void ConstantLifetimes::RemoveReader(const Node& node) {
  node.ForEachRead([&](ValueId id) {
    const auto found = readers_.find(Declared(model_, id));
    if (found == readers_.end() || --found->second > 0) return;
    for (const ValueId same : {id, model_[id].twin}) {
      if (same != kAbsent && model_[same].constant) model_[same].constant->data = {};
    }
  });
}

}  // namespace mortise::host
