// The narrow floats, float16 and bfloat16, and the float32 twins that stand in for them inside a run.
#pragma once

#include "graph/graph.hpp"

namespace mortise::host {

// Of tensors only: a sequence or an optional is never widened.
inline bool IsNarrow(const ValueType& type) {
  return type.kind == 0 && (type.data_type == DataType::kFloat16 || type.data_type == DataType::kBFloat16);
}

// From a narrow type to float32, which is exact, or back, which rounds to nearest even. A tensor of any type may
// also be given its own.
Tensor ChangeWidth(const Tensor& tensor, DataType to);

// The float32 twin of a narrow value, which is added if there is none yet. Any other value is its own.
ValueId Widened(Model& model, ValueId id);
// The reverse: the value as the model declares it.
ValueId Declared(const Model& model, ValueId id);

// Whether the node is a Cast that the compiler inserted between twins.
bool IsWidthConversion(const Model& model, const Node& node);

}  // namespace mortise::host
