#pragma once

#include <vector>

#include "graph/onnx/operators.hpp"

namespace mortise::host {

// Mends the shapes that libonnx's rule for the node gets wrong or leaves out.
void CorrectInferred(const Node& node, const OnnxInferenceInputs& inputs, std::vector<ValueType>& outputs);

// Whether it is a TopK with a K of 0, which a detector that has found nothing asks for. The rule rejects that.
bool TakesTopZero(const Node& node, const OnnxInferenceInputs& inputs);

// Whether libonnx must not see this attribute. Exporters count Attention's heads even where a dimension gives them,
// and its function body then takes the inputs to have three dimensions.
bool IsImpliedByShape(const Node& node, std::string_view attribute, const ValueType& first_input);

}  // namespace mortise::host
