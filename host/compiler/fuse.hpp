#pragma once

#include "compiler/compilation.hpp"

namespace mortise::host {

// Lets a store with the fusion ability claim groups of unplaced nodes. Each becomes one node, placed on that store.
// With `must_hold`, only groups that have such a member are made.
void FuseGroups(const Compilation& compilation, StoreId store, Graph& graph,
                const std::function<bool(const Node&)>& must_hold = nullptr);

}  // namespace mortise::host
