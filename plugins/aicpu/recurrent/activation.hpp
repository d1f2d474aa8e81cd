#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "mortise/node.hpp"

namespace mortise::aicpu {

// The function on one of a recurrent layer's gates.
struct Activation {
  double operator()(double x) const { return function(x, alpha, beta); }

  double (*function)(double x, double alpha, double beta);
  double alpha;
  double beta;
};

// The node's activations: as many as `defaults` has for the first direction, then as many for the second.
std::vector<Activation> ReadActivations(Node node, int64_t directions,
                                        std::initializer_list<std::string_view> defaults);

}  // namespace mortise::aicpu
