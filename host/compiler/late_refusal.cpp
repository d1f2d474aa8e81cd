#include "compiler/late_refusal.hpp"

namespace mortise::host {

std::string Describe(const LateRefusal& late) {
  return StrCat("store '", late.refusal.store, "' gave back ", late.node, ": ", late.refusal.reason);
}

bool Denials::Add(const LateRefusal& late) {
  const size_t before = reasons_.size();
  for (const size_t origin : late.origins) {
    reasons_.try_emplace({late.refusal.store, origin, late.of_group}, late.refusal.reason);
  }
  return reasons_.size() > before;
}

const std::string* Denials::Find(const std::string& store, const Node& node, bool in_group) const {
  if (reasons_.empty()) return nullptr;
  for (const size_t origin : node.origins) {
    if (const auto found = reasons_.find({store, origin, in_group}); found != reasons_.end()) return &found->second;
  }
  return nullptr;
}

}  // namespace mortise::host
