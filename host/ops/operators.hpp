// A node's operator, by its definition or its schema. No header of libonnx is needed here.
#pragma once

#include <string>
#include <vector>

#include "graph/graph.hpp"

namespace mortise::host {

inline constexpr int kNewestOpset = 29;
inline constexpr int kNewestMlOpset = 5;

// An operator that has a schema, as `opset` of its domain defines it.
std::shared_ptr<const Operator> MakeOnnxOperator(const std::string& type, int opset,
                                                 const std::vector<Attribute>& attributes,
                                                 const std::string& domain = "");

// Throws unless the node has the operands and subgraphs that code which goes by its type takes for granted.
void CheckOperands(const Node& node);

// Whether ONNX or ops/ defines the operator. If not, it is a function of the model's, or a store's own.
bool HasSchema(const Operator& op);
// Whether ONNX defines it, in the default domain.
bool IsStandard(const Operator& op);

// The operator of a node of the user's, without its attributes.
Operator OperatorOf(const Origin& origin);

// Whether the standard, ops/ or the model defines the operator by other operators.
bool HasFunctionBody(const Operator& op);

// The nodes of that body, which read the node's inputs and make its outputs; or nothing, if it has no body for these
// inputs. The values between them are added to the model.
std::optional<std::vector<Node>> ExpandFunction(Model& model, const Node& node);

}  // namespace mortise::host
