// What RNN, GRU and LSTM share: operands, directions, layouts, and sequences of different lengths.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "common/function_ref.hpp"
#include "linalg/matrix.hpp"
#include "mortise/kernel.hpp"
#include "recurrent/activation.hpp"

namespace mortise::aicpu {

// One time step in one direction. Matrices have a row per sequence, and gates lie side by side in it.
struct RecurrentStep {
  // Adds to `sums` the recurrent bias of `count` gates from `first` on, and `state` times their recurrent weights.
  void AddRecurrence(Matrix<double> state, int64_t first, int64_t count, Matrix<double> sums) const;
  double& Gate(int64_t sequence, int64_t gate, int64_t unit) const {
    return gates(sequence, gate * hidden.columns + unit);
  }
  double Activate(size_t function, double x) const { return activations[function](std::clamp(x, -clip, clip)); }

  ThreadPool pool;
  int64_t direction;
  const Activation* activations;
  double clip;
  Matrix<const double> recurrent_weights;
  const double* recurrent_bias;  // May be null.
  Matrix<double> gates;          // Arrives as the input times its weights, plus its bias.
  Matrix<double> hidden;         // The states, to be advanced.
  Matrix<double> cell;
};

// Runs the node, calling `advance` for each step.
void RunRecurrentLayer(const KernelContext& context, int64_t gate_count,
                       std::initializer_list<std::string_view> default_activations,
                       FunctionRef<void(const RecurrentStep&)> advance);

}  // namespace mortise::aicpu
