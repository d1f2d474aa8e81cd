#pragma once

#include <map>
#include <vector>

#include "compiler/compile.hpp"
#include "planner/plan.hpp"

namespace mortise::host {

// Runs a plan with every operand of every task in a buffer of its own, between guard bytes, on a device too. Throws
// if a task fails, writes outside its outputs and workspace, or changes an input. Returns those of the model's outputs
// that it made, by their positions.
std::map<size_t, Tensor> RunBetweenGuards(const CompiledModel& compiled, const Plan& plan,
                                          const std::vector<Tensor>& inputs);

}  // namespace mortise::host
