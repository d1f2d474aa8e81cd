// Reading and checking a node's operands and attributes, for decompositions and shape rules.
#pragma once

#include <string_view>

#include "ops/body.hpp"
#include "ops/inference.hpp"

namespace mortise::host {

// Absent if the node's inputs end before it.
Wire OperandAt(const Wires& inputs, size_t index);
// The inputs' types alone, so that a shape rule can share its checks with the decomposition.
Wires OperandTypes(const Inference& node, size_t count);

bool WantsOutput(const Operator& op, size_t index);
// The results, with an absent one for each further output that the node lists and leaves unnamed.
Wires PadResults(const Operator& op, Wires results);

// These throw kInvalidArgument. They pass an absent operand, and whatever is unknown on either side.
void RequireShape(const Wire& x, std::string_view name, const Shape& wanted);
void RequireElementCount(const Wire& x, std::string_view name, int64_t wanted);
// Returns the quotient, or MORTISE_UNKNOWN.
int64_t RequireMultiple(int64_t size, std::string_view name, int64_t divisor);
// An attribute from 1 to 2^31 - 1, so that the product of two cannot overflow.
int64_t RequireCount(const Operator& op, std::string_view attribute);

// These throw kUnsupported.
void RefuseOperand(const Wire& x, std::string_view name);
void RefuseUnlessZero(const Operator& op, std::string_view attribute);

}  // namespace mortise::host
