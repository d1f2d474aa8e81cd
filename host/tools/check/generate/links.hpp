// The nodes that are chained to an operator, to find the groups that a store claims.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mortise/data_type.hpp"

namespace mortise::host {

struct Link {
  // Fusions are mostly made of one link from each of the first three, in this order.
  enum class Role {
    kAffine,
    kResidual,
    kActivation,
    kOther,
    kQuantized,  // The head's inputs come from DequantizeLinear. It must be a chain's first link.
  };

  // As in "Add(bias)".
  std::string_view name;
  Role role;
  // Nodes with "; " between them, each a type and then a node of a Recipe. "@" is the value before it, and "^" the one
  // before the link.
  std::string_view nodes;

  // With the words that start with $ replaced by the sizes of the value that it follows. Throws if that has too few
  // axes.
  std::string After(Dims dims) const;
};

using Chain = std::vector<const Link*>;

std::span<const Link> Links();

// As in "Add(bias), Relu".
std::string ToString(const Chain& chain);
// The same for chains of the same operators, whatever their attributes and other inputs.
std::string OperatorsOf(const Chain& chain);

}  // namespace mortise::host
