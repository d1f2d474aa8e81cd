// Small steps that decompositions of several families share.
#pragma once

#include "ops/body.hpp"

namespace mortise::host::ascend {

// A factor of 1 and a shift of 0 add no node.
inline Wire Scaled(const Wire& x, double factor) { return factor == 1 ? x : Op("Mul", {x, ScalarLike(x, factor)}); }
inline Wire Shifted(const Wire& x, double shift) { return shift == 0 ? x : Op("Add", {x, ScalarLike(x, shift)}); }

inline Wire IsZero(const Wire& x) { return Op("Equal", {x, ScalarLike(x, 0)}); }
inline Wire IsNegative(const Wire& x) { return Op("Less", {x, ScalarLike(x, 0)}); }

// Floats, rounded towards zero.
inline Wire Truncated(const Wire& x) { return Op("Where", {IsNegative(x), Op("Ceil", {x}), Op("Floor", {x})}); }

}  // namespace mortise::host::ascend
