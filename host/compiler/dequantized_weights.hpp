// Weights that a model stores quantised. One store wants the integers, and another wants floats that it can pack.
#pragma once

#include <vector>

#include "compiler/compilation.hpp"

namespace mortise::host {

// Whether it is a DequantizeLinear, or the like, of constants.
bool DequantizesWeights(const Model& model, const Node& node);

// Folds such nodes, and those that depend on nothing else, for the turn of one store.
class DequantizedWeights {
 public:
  DequantizedWeights(const Compilation& compilation, const Store& store, Graph& graph);

  // Puts back those of which no store has taken a reader, since a later one may want them as they were.
  void RestoreUnused(Graph& graph);

 private:
  Model& model_;
  std::vector<Node> folded_;
};

}  // namespace mortise::host
