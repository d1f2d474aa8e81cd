// Finds the Activation that nodes compute.
#pragma once

#include <optional>
#include <string>

#include "mortise/pattern.hpp"
#include "simd/activation.hpp"

namespace mortise::aicore {

// The function that a node computes of its first input, if aicore has it.
std::optional<Activation> ActivationOf(Node node);
// The function x * gate(x), if aicore has it.
std::optional<Activation> GatedBy(const Activation& gate);

// `node`, with `source` making one of its two inputs.
Pattern FromEitherInput(const Pattern& node, const Pattern& source);

// Nodes that compute one activation of x: a function of one node, or x times a gate, and then any arithmetic with
// scalar constants. A gate is Sigmoid(x), HardSigmoid(x) or Clip(x + c, 0, h), in which exporters spell out HardSwish,
// and may be scaled. The names of the parts start with `stage`.
Pattern ActivationNodes(const std::string& stage = "");
// What those nodes compute. It is the identity if the match has none.
Activation MatchedActivation(const Match& match, const std::string& stage = "");

}  // namespace mortise::aicore
