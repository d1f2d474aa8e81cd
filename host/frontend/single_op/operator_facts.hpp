// Matching a wanted operator against those that are compiled.
#pragma once

#include <string>
#include <vector>

#include "frontend/single_op/parser.hpp"
#include "graph/operator_facts.hpp"

namespace mortise::host {

// With the prototype's defaults filled in, so that leaving an attribute out is the same as giving its default.
OperatorFacts FactsOf(const SingleOpBuildParam& entry);

// Each field in which `compiled` does not serve `wanted`, in words. A shape is served by ranges that hold it.
std::vector<std::string> Differences(const OperatorFacts& compiled, const OperatorFacts& wanted);

}  // namespace mortise::host
