// ONNX's operators on symbolic tensors. What a rule says must hold in every run in which its node succeeds.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "graph/graph.hpp"
#include "ops/bounds/symbolic_tensor.hpp"
#include "ops/bounds/symbols.hpp"

namespace mortise::host::bounds {

// A node as its rule sees it. Every input that is present has a known rank. The outputs start with only their data
// types, and the rule fills in what it can prove. It may throw an Error if the node can never run.
struct Call {
  const Node& node;
  Symbols& symbols;
  std::vector<const SymbolicTensor*> inputs;  // Null for an absent one.
  std::vector<SymbolicTensor> outputs;

  bool Has(size_t input) const { return input < inputs.size() && inputs[input] != nullptr; }
  const Sizes& Dims(size_t input) const;
  // The whole numbers in an input, or in the attribute that older opsets have in its place. Empty if neither is
  // given. Those of a tensor of data are new variables. Absent if even their count is unknown.
  std::optional<Sizes> List(size_t input, std::string_view attribute = "") const;
  // The same, but absent unless they are constant.
  std::optional<Shape> ConstantList(size_t input, std::string_view attribute) const;
};

// From the start. Throws unless a tensor of that rank has the axis.
size_t ResolveAxis(int64_t axis, size_t rank);

using Rule = void(Call& call);

// attention.cpp
Rule Attention, GroupQueryAttention;
// elementwise.cpp
Rule SameShape, Elementwise, Clip, ReduceProd;
// monotonic.cpp
Rule GrowsWithInputs, GrowsWithFirstInput, Convolution, GatherND;
// Like GrowsWithFirstInput, and the elements of that input are sizes that the output grows with.
template <size_t Input>
void GrowsWithSizesIn(Call& call);
// movement.cpp
Rule Concat, Expand, Gather, Pad, Slice, Split, Tile, Transpose;
// products.cpp
Rule Einsum, Gemm, MatMul, QLinearMatMul;
// shapes.cpp
Rule ConstantOfShape, Flatten, Identity, Range, Reshape, Resize, ShapeOf, SizeOf, Squeeze, TopK, Unsqueeze;

// The elements of `tensor`, which has some, broadcast to a constant shape.
Elements BroadcastElements(const SymbolicTensor& tensor, const Shape& shape);

}  // namespace mortise::host::bounds
