// The walk that infers and folds together, since each feeds the other.
#pragma once

#include "compiler/compilation.hpp"

namespace mortise::host {

// Infers types, inlines the functions that no store lists, folds constants, marks shape arithmetic and drops what
// no output needs. Subgraphs too.
void Simplify(const Compilation& compilation, Graph& graph);

// The simplified body of a function. Nothing if it has none, for these inputs. Throws kUnsupported if the standard's
// body is not valid for them: several are not, for some of the types that their operators allow.
std::optional<std::vector<Node>> Decompose(const Compilation& compilation, const Node& node);

// Folds what had to wait for placement: DequantizeLinear of weights, which a store may want to take as it is.
void FoldAfterPlacement(const Compilation& compilation, Graph& graph);

}  // namespace mortise::host
