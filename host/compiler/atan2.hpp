#pragma once

#include <vector>

#include "graph/graph.hpp"

namespace mortise::host {

// ONNX has no atan2, so PyTorch exports it around Atan(y / x). That gives NaN at the origin, and -pi for a negative
// real number, where atan2 gives 0 and pi. An exact Fourier transform of a real signal yields both. This finds the
// pattern and corrects its result; the values inside it stay as they are. Types need not be known yet.
void CorrectExportedAtan2(Model& model, std::vector<Node>& nodes);

}  // namespace mortise::host
