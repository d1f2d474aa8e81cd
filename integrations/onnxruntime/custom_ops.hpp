#pragma once

#include "common.hpp"

namespace mortise::ort {

// ONNX Runtime does not load a model with an operator that it has never heard of. This tells the session of those that
// the stores list in domains of their own. It needs the provider's options, which a factory's own hook is not shown.
void DeclareCustomOps(OrtSessionOptions& session);

}  // namespace mortise::ort
