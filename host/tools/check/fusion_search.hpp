// Finds the groups that a store claims, by offering it chains of nodes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/check/examination.hpp"

namespace mortise::host {

struct FoundFusions {
  std::vector<Subject> subjects;
  size_t offer_count = 0;
  StepResult failure;
  std::optional<Attempt> failed;  // The offer that the store failed at, which ends the search.
};

// `anchors` has, by operator and recipe, rows that the store accepts of a node alone. With no `heads`, chains start at
// every operator that has recipes, whether or not the store lists it.
FoundFusions FindFusions(const Prover& prover, const Store& store, std::vector<std::string> heads,
                         const std::map<std::string, std::map<size_t, Row>>& anchors);

// As in "Block (Conv, Add, Relu)", or "Block (Conv, ...)" for chains of several kinds.
std::string NameOfGroup(const Subject& group);

}  // namespace mortise::host
