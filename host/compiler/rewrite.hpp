// Changes to the graph that are made for one store, and only if it takes the result. So none takes work from another.
#pragma once

#include "compiler/compilation.hpp"

namespace mortise::host {

// Joins the parts of an operator that the store takes whole.
void JoinPatterns(const Compilation& compilation, StoreId store, Graph& graph);

// Replaces functions that the store has refused by their bodies, where it takes all of the body. True if any changed.
// With `may_widen`, it is enough that it takes a part in float32.
bool SplitFunctionsFor(const Compilation& compilation, StoreId store, Graph& graph, bool may_widen);

// Replaces the functions that nobody took by their bodies. True if any changed.
bool SplitUnplacedFunctions(const Compilation& compilation, Graph& graph);

}  // namespace mortise::host
