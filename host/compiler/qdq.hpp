// QDQ models, which spell a quantised operator as a float one between DequantizeLinear and QuantizeLinear.
#pragma once

#include "compiler/compilation.hpp"

namespace mortise::host {

// Replaces each such group by the quantised operator that it stands for, where the store takes that.
void JoinQdqGroups(const Compilation& compilation, StoreId store, Graph& graph);

}  // namespace mortise::host
