// An If or a Loop that cannot be fused, though all that it holds is ours, runs as ONNX Runtime's own under our name.
// So a model with one still opens when the CPU provider is ruled out.
#pragma once

#include "common.hpp"

namespace mortise::ort {

Ort::KernelRegistry MakeControlFlowKernels();

bool IsControlFlowOverOurNodes(Ort::ConstNode node);

// ONNX Runtime rewrites a SequenceMap as a Loop after partitioning, and cannot copy a body that has a fused node.
bool IsInsideSequenceMap(Ort::ConstGraph graph);

}  // namespace mortise::ort
