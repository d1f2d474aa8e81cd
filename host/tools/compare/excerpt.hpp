#pragma once

#include <map>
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

// Serialized ONNX, with the user's names. Inputs and outputs are declared with their tensors' types.
std::string ExportExcerpt(const Model& source, const Excerpt& excerpt);

}  // namespace mortise::host
