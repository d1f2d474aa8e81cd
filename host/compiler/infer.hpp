// Types and shapes. The same rules serve the model, where shapes may be open, and each plan, where they are not.
#pragma once

#include <functional>

#include "graph/graph.hpp"
#include "registry/store_set.hpp"

namespace mortise::host {

// The bytes of a value that is no constant, if they are known. Asked only of values that decide a shape.
using KnownData = std::function<const Tensor*(ValueId)>;

// Adds the types of the node's outputs to `types`, and those of the values inside it if it is a group.
void InferNode(const Model& model, const StoreSet& stores, const Node& node, TypeMap& types, const KnownData& data);

// The same from the inputs' data types alone. Their shapes, and the values of constants, are taken to be unknown.
void InferTypesOnly(const Model& model, const StoreSet& stores, const Node& node, TypeMap& types);

// For If, Loop and Scan: what the node gives its subgraphs, and, once those are inferred, what it gets back.
void InferSubgraphInputs(Model& model, const Node& node);
void InferControlFlowOutputs(Model& model, const Node& node);

// Where Scan's operands are. Version 8 has an extra first input, and a batch axis in front of every operand.
struct ScanLayout {
  explicit ScanLayout(const Node& node);

  // Both count from the start, and leave the batch axis out.
  size_t InputAxis(size_t scan_input, size_t rank) const;
  size_t OutputAxis(size_t scan_output, size_t rank) const;

  const Operator& op;
  bool is_batched;
  size_t first_input;
  size_t state_count;
};

}  // namespace mortise::host
