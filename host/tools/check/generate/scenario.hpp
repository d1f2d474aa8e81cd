// From sketches to a model and its data.
#pragma once

#include <optional>
#include <vector>

#include "registry/store_set.hpp"
#include "tools/check/case.hpp"
#include "tools/check/generate/space.hpp"

namespace mortise::host {

// Which constants a second node has in common with the first. A node's weights are its largest constant.
enum class Sharing {
  kAll,
  kWeights,
  kAllButWeights,
  kNothing,
  kNearlyAll,  // Its own weights differ from the first's in one late element.
};

struct Scenario {
  Sketch sketch;
  std::optional<Sketch> twin;  // In the same graph.
  Sharing sharing = Sharing::kAll;
  std::vector<Sketch> later;  // At other sizes, for the same session. Those that need another model are left out.
};

std::string ToString(const Scenario& scenario);

// Null if it has no constant.
const InputSpec* WeightsOf(const Sketch& sketch);

// The same on every call. Throws kInvalidArgument if it can tell that the model is not valid, or if it is too large to
// try. The stores are for shape rules.
Case BuildCase(const Scenario& scenario, const StoreSet& stores, size_t data_sets_per_shape);

// No input of a generated case has more elements, and no run takes more operations.
inline constexpr double kMostOperationsInACase = 1.2e8;
inline constexpr double kMostElementsInACase = 1.5e6;
// The time to make, move and compare an element is that of many multiply-adds.
inline constexpr double kOperationsForAnElement = 40;

// What its inputs alone cost. A case that is too dear by this need not be built, with all its weights, to find that
// out.
double LeastCostOf(const Sketch& sketch);

}  // namespace mortise::host
