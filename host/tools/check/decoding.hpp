// What a decoder asks of a store beyond a plain run: lengths at launch, state, and buffers that operands share.
#pragma once

#include "tools/check/expectation.hpp"
#include "tools/check/trial.hpp"

namespace mortise::host {

// Plans the case with and without its inputs and outputs as state, and runs each plan between guards, with the store's
// wishes to share buffers declined and granted. If a data set is one step longer than the one before, it does the same
// with one plan for all lengths, whose capacity is the longest of them.
// Notes in `result` what was tried. Throws what is wrong with the store.
void TryDecoding(const Bench& bench, const Case& test, const Expectation& expectation, StepResult& result);

}  // namespace mortise::host
