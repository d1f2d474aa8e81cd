// What ONNX says an operator means: its schema, shape rule and function body. No header of libonnx is needed here.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "graph/graph.hpp"

namespace mortise::host {

// libonnx knows later ones, whose operators the stores that ship do not implement.
inline constexpr int kNewestOpset = 27;

// A standard operator as `opset` defines it, with int, float and string attributes.
std::shared_ptr<const Operator> MakeOnnxOperator(const std::string& type, int opset,
                                                 const std::vector<Attribute>& attributes);

// Throws unless the node has the operands and subgraphs that code which goes by its type takes for granted.
void CheckOperands(const Node& node);

bool HasSchema(const Operator& op);

struct OnnxInferenceInputs {
  // Null for an absent input.
  std::vector<const ValueType*> types;
  // Called only for the inputs whose values decide a shape. Returns null if the value is not known.
  std::function<const Tensor*(size_t input)> data;
  bool check_types = false;
};

// One type for each output, as far as it can be known. Needs HasSchema. Throws if the inputs do not suit the operator.
std::vector<ValueType> InferOnnx(const Node& node, const OnnxInferenceInputs& inputs);

// Whether the standard or the model defines the operator by other operators.
bool HasFunctionBody(const Operator& op);

// The nodes of that body, which read the node's inputs and make its outputs; or nothing, if it has no body for these
// inputs. The values between them are added to the model.
std::optional<std::vector<Node>> ExpandFunction(Model& model, const Node& node);

}  // namespace mortise::host
