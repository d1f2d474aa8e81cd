// Calls the symbolic rule of a node's operator, for the passes that walk a graph with symbolic shapes.
#pragma once

#include <algorithm>

#include "ops/op_def.hpp"

namespace mortise::host::bounds {

// `value_of(id)` points to an input, which must outlive the call. `data_type_of(id)` is that of an output.
template <class ValueOf, class DataTypeOf>
Call MakeCall(const Node& node, Symbols& symbols, const ValueOf& value_of, const DataTypeOf& data_type_of) {
  Call call{node, symbols};
  for (const ValueId id : node.inputs) call.inputs.push_back(id == kAbsent ? nullptr : value_of(id));
  for (const ValueId id : node.outputs)
    call.outputs.push_back({id == kAbsent ? DataType::kUndefined : data_type_of(id)});
  return call;
}

// Leaves the outputs as they are if the operator has no rule, or the rank of an input is unknown.
inline void ApplyRule(Call& call) {
  const OpDef* def = call.node.op->def;
  const auto has_rank = [](const SymbolicTensor* input) { return input == nullptr || input->shape; };
  if (def != nullptr && def->bounds_rule != nullptr && std::ranges::all_of(call.inputs, has_rank))
    def->bounds_rule(call);
}

}  // namespace mortise::host::bounds
