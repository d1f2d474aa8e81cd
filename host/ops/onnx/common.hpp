// What the definitions of several families share.
#pragma once

#include "ops/op_def.hpp"

namespace mortise::host {

inline Recipe UnaryCases() {
  return {{"| T[3,7]", "| T[]", "| T[1]", "| T[67]", "| T[2,0,3]", "| T[2,3,5]", "| T[1,17,3,5]", "| T[2,1,3,2,5]",
           "| T[5,7]*", "| T[65,1031]"},
          true};
}

inline Recipe AnyShapeCases() {
  return {{"| T[3,7]", "| T[]", "| T[67]", "| T[2,0,3]", "| T[1,17,3,5]", "| T[2,1,3,2,5]"}};
}

inline Recipe TriangleCases() { return {{"| T[4,5]", "| T[2,4,5] i64(1)"}}; }

inline WorkPerElement ReductionWork(const OperandSizes& sizes) { return {.terms = sizes.Input(0) / sizes.Output()}; }

inline WorkPerElement RowWork(const OperandSizes& sizes) { return {.row_terms = sizes.Dim(0, -1)}; }

}  // namespace mortise::host
