// The element-wise part of a time step of LSTM and GRU, for one sequence. `gates` has the sums of each gate in ONNX's
// order, `units` for each, before their activations.
#pragma once

#include <cstddef>

namespace mortise::aicore {

void AdvanceLstm(const float* gates, float* cell, float* hidden, size_t units);

// reset = hidden, times the reset gate.
void ResetGru(const float* gates, const float* hidden, float* reset, size_t units);
// With linear_before_reset, `recurrence` is the candidate's recurrent term, which the reset gate has yet to scale.
// Otherwise it is null, and the term is in `gates`.
void AdvanceGru(const float* gates, const float* recurrence, float* hidden, size_t units);

}  // namespace mortise::aicore
