#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "registry/store_set.hpp"

namespace mortise::host {

// What became of one of the user's nodes. It points into the model.
struct Explanation {
  // In rising order. A node that is split has the highest kind of any of its parts.
  enum class Kind { kFolded, kShapeArithmetic, kView, kWork, kControlFlow };

  struct Body {
    size_t origin;  // Of the If, Loop or Scan.
    size_t subgraph;
  };

  Kind kind = Kind::kFolded;
  std::vector<std::string> stores;  // None if it is gone; several if it was split, the one with the most parts first.
  std::vector<const Node*> placed;  // The nodes and groups that it runs as, or in.
  const Node* fused = nullptr;      // Among those, a group or a recognised pattern.
  std::optional<Body> inside;
  std::string note;
  std::vector<Refusal> refusals;
};

// One for each of the model's origins.
std::vector<Explanation> Explain(const Model& model, const StoreSet& stores);

// EstimateFlops, by origin.
std::vector<double> FlopsOfOrigins(const Model& model, const TypeMap& types);

}  // namespace mortise::host
