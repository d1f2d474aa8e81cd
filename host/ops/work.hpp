// How much arithmetic a node is, for explain's estimates and compare's tolerances. Open dimensions count as 1.
#pragma once

#include "graph/graph.hpp"

namespace mortise::host {

// The number of terms that make one element of the output. For a group, the sum over its members.
double SumLength(const Model& model, const Node& node, const TypeMap& types);

// A multiply-add counts as two, and whatever else makes an element as one. Views cost nothing.
double EstimateFlops(const Model& model, const Node& node, const TypeMap& types);

// A node as its work rule sees it.
class OperandSizes {
 public:
  OperandSizes(const Model& model, const Node& node, const TypeMap& types)
      : model_(model), node_(node), types_(types) {}

  const Operator& op() const { return *node_.op; }
  // Counts of elements. That of the first output is at least 1, so that a rule may divide by it.
  double Input(size_t index) const;
  double Output() const;
  double Dim(size_t input, int64_t axis) const;

 private:
  const Model& model_;
  const Node& node_;
  const TypeMap& types_;
};

// What goes into one element of an output.
struct WorkPerElement {
  double products = 0;   // Multiply-adds.
  double terms = 0;      // Elements of a window or an axis that are combined for it alone.
  double row_terms = 0;  // Elements of a sum that its whole row shares, as in Softmax.
};

using WorkRule = WorkPerElement(const OperandSizes& sizes);

}  // namespace mortise::host
