#pragma once

#include "compiler/compilation.hpp"

namespace mortise::host {

// Gives each store its turn at the nodes that are left, and keeps every refusal. Some nodes may stay unplaced.
void Place(const Compilation& compilation, Graph& graph);
// That for the whole model, and then the folding that had to wait for it.
void PlaceAndFold(const Compilation& compilation);

// It is more than a view, shape arithmetic or a change of width that the host has inserted.
bool IsRealWork(const Model& model, const Node& node);
// Whether a placed node is real work on another store than those that are required.
bool MissesRequiredStore(const Compilation& compilation, const Node& node);

// Throws one kUnsupported report of all the nodes that no store took, or that a required store did not.
void CheckPlacement(const Compilation& compilation);

// Moves to the host the nodes that only index, extend or pass on a sequence, so that it need not be flattened for each.
// Those that a vendor's store has taken stay there, and so do those of a store that the user has asked for.
void TakeSequencesToHost(const Compilation& compilation, Graph& graph);

}  // namespace mortise::host
