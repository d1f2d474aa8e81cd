#pragma once

#include <string>
#include <vector>

#include "mortise/node.hpp"

namespace mortise::aicpu {

// Einsum's equation, with one label per axis. A label is a letter, or a smaller character for an axis of an ellipsis.
struct Equation {
  static constexpr size_t kLabelCount = 128;

  explicit Equation(Node node);

  std::vector<std::string> inputs;
  std::string output;
};

}  // namespace mortise::aicpu
