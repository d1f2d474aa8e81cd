#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/compile.hpp"
#include "planner/plan.hpp"

namespace mortise::host {

// Which of each task's wishes to share a buffer are granted: to work in place, to append, or to find an input inside an
// output.
enum class Grants { kNone, kFirst, kAll };

// The kinds of such wishes that a store's tasks have, as docs/check-plugin.md names them. One task's are kept together.
std::vector<std::vector<std::string>> WishesOf(const StoreSet& stores, const Plan& plan, StoreId store);

// Runs a plan with every operand of every task between guard bytes, on a device too. Throws if a task fails, writes
// outside its outputs and workspace, or changes an input. Returns those of the model's outputs that it made, by their
// positions. `length` is for a plan that has lengths.
std::map<size_t, Tensor> RunBetweenGuards(const CompiledModel& compiled, const Plan& plan,
                                          const std::vector<Tensor>& inputs, int64_t length = 0,
                                          Grants grants = Grants::kNone);

}  // namespace mortise::host
