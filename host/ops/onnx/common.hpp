// What the definitions of several families share.
#pragma once

#include "ops/op_def.hpp"

namespace mortise::host {

// Exporters mix up scalars and vectors of one, and ONNX Runtime lets them. These show libonnx's rule the form that it
// wants. The rule must be one that reads the input's value, or that value would decide a shape for nothing.
void ShowAsScalar(Inference& node, size_t input);
void ShowAsVector(Inference& node, size_t input);  // Also a matrix of one row.
bool MayBeVectorOfOne(const Shape* shape);

// The schema's rule, where these inputs may be vectors of one.
template <size_t... Inputs>
void InferWithScalars(Inference& node) {
  (ShowAsScalar(node, Inputs), ...);
  node.ApplySchemaRule();
}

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
