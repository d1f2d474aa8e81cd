// After late refusals: moves just the refused nodes, and keeps all else that stores have compiled.
#pragma once

#include "compiler/compile.hpp"

namespace mortise::host {

// A new compilation that shares its weights with `old`, which is left as it is. Null if that cannot be done, as when a
// store has released a weight of a node that it then gave back. The model must then be compiled from its source.
OrRefusals<std::unique_ptr<CompiledModel>> PlaceAgain(const CompiledModel& old, const CompileOptions& options,
                                                      const Denials& denials);

}  // namespace mortise::host
