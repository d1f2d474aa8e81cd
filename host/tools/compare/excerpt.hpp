#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "graph/graph.hpp"

namespace mortise::host {

// Some of the user's nodes, in order, as a model of their own.
struct Excerpt {
  std::vector<const Node*> nodes;
  std::map<ValueId, Tensor> constants;
  std::map<ValueId, Tensor> inputs;
  std::map<ValueId, Tensor> outputs;
};

// What `placed` has as constants are the excerpt's. Nothing if a node is random, or `values` lacks an operand.
std::optional<Excerpt> CutExcerpt(const Model& source, const Model& placed, std::span<const Node* const> nodes,
                                  const std::set<ValueId>& outputs, const std::map<ValueId, Tensor>& values);

// Serialized ONNX, with the user's names. Inputs and outputs are declared with their tensors' types.
std::string ExportExcerpt(const Model& source, const Excerpt& excerpt);

}  // namespace mortise::host
