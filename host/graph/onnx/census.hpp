#pragma once

#include "graph/onnx/namespace.hpp"

namespace mortise::host {

// Throws if the model would pass kMaxNodes or kMaxNesting once its functions are expanded. It expands none: thirty
// functions that each call the next twice fit in a kilobyte, and stand for a billion nodes.
void CheckGraphSize(const onnx::ModelProto& model);

// Throws if `depth` is past kMaxNesting.
void CheckNesting(int depth);

}  // namespace mortise::host
