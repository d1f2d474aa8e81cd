// The equations of one time step of RNN, GRU and LSTM.
#include <vector>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "mortise/kernel.hpp"
#include "recurrent/layer.hpp"

namespace mortise::aicpu {
namespace {

template <class Body>
void ForEachUnit(const RecurrentStep& step, const Body& body) {
  for (int64_t sequence = 0; sequence < step.hidden.rows; ++sequence) {
    for (int64_t unit = 0; unit < step.hidden.columns; ++unit) body(sequence, unit);
  }
}

}  // namespace

void RNN(const KernelContext& context) {
  RunRecurrentLayer(context, 1, {"Tanh"}, [](const RecurrentStep& step) {
    step.AddRecurrence(step.hidden, 0, 1, step.gates);
    ForEachUnit(step, [&](int64_t i, int64_t unit) { step.hidden(i, unit) = step.Activate(0, step.gates(i, unit)); });
  });
}

void GRU(const KernelContext& context) {
  enum Gate { kUpdate, kReset, kCandidate, kGateCount };
  const bool resets_last = Flag(context.node(), "linear_before_reset");
  std::vector<double> storage;
  RunRecurrentLayer(context, kGateCount, {"Sigmoid", "Tanh"}, [&](const RecurrentStep& step) {
    const int64_t batch = step.hidden.rows;
    const int64_t units = step.hidden.columns;
    storage.assign(2 * batch * units, 0);
    const auto remembered = Matrix<double>::RowMajor(storage.data(), batch, units);
    const auto recurrence = Matrix<double>::RowMajor(storage.data() + batch * units, batch, units);

    step.AddRecurrence(step.hidden, kUpdate, 2, step.gates.Block(0, 0, batch, 2 * units));
    ForEachUnit(step, [&](int64_t i, int64_t unit) {
      double& reset = step.Gate(i, kReset, unit);
      reset = step.Activate(0, reset);
      remembered(i, unit) = step.hidden(i, unit) * (resets_last ? 1 : reset);
    });
    step.AddRecurrence(remembered, kCandidate, 1, recurrence);
    ForEachUnit(step, [&](int64_t i, int64_t unit) {
      const double reset = resets_last ? step.Gate(i, kReset, unit) : 1;
      const double candidate = step.Activate(1, step.Gate(i, kCandidate, unit) + reset * recurrence(i, unit));
      const double update = step.Activate(0, step.Gate(i, kUpdate, unit));
      step.hidden(i, unit) = (1 - update) * candidate + update * step.hidden(i, unit);
    });
  });
}

void LSTM(const KernelContext& context) {
  enum Gate { kInput, kOutput, kForget, kCandidate, kGateCount };
  constexpr int64_t kPeepholeCount = 3;
  const bool couples_gates = Flag(context.node(), "input_forget");
  const Value recurrent_weights = context.Input(2);
  ExpectRank(recurrent_weights, "R", 3);
  const int64_t units = recurrent_weights.dim(2);
  ExpectDims(context.Input(7), "P", {recurrent_weights.dim(0), kPeepholeCount * units});
  const Elements<double> peepholes(context.Input(7));

  RunRecurrentLayer(context, kGateCount, {"Sigmoid", "Tanh", "Tanh"}, [&](const RecurrentStep& step) {
    step.AddRecurrence(step.hidden, 0, kGateCount, step.gates);
    ForEachUnit(step, [&](int64_t i, int64_t unit) {
      double& cell = step.cell(i, unit);
      const auto open = [&](Gate gate) {
        const double peek =
            peepholes.empty() ? 0 : cell * peepholes[(step.direction * kPeepholeCount + gate) * units + unit];
        return step.Activate(0, step.Gate(i, gate, unit) + peek);
      };
      const double input = open(kInput);
      const double forget = couples_gates ? 1 - input : open(kForget);
      cell = forget * cell + input * step.Activate(1, step.Gate(i, kCandidate, unit));
      step.hidden(i, unit) = open(kOutput) * step.activations[2](cell);  // Only gates are clipped.
    });
  });
}

}  // namespace mortise::aicpu
