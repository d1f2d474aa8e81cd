// Finds the Activation that nodes compute.
#pragma once

#include <optional>
#include <span>

#include "mortise/node.hpp"
#include "simd/activation.hpp"

namespace mortise::aicore {

// The function that a node computes of its first input, if aicore has it.
std::optional<Activation> ActivationOf(Node node);
// The function of `x` that one or more nodes in a row compute, if it is one activation. That is a function of one node,
// or x times a gate, and then any arithmetic with scalar constants. A gate is Sigmoid(x), HardSigmoid(x) or
// Clip(x + c, 0, h), in which exporters spell out HardSwish.
std::optional<Activation> ActivationOf(Value x, std::span<const Node> nodes);
// The function x * gate(x), if aicore has it.
std::optional<Activation> GatedBy(const Activation& gate);

}  // namespace mortise::aicore
