#include "recurrent/layer.hpp"

#include <cmath>
#include <vector>

#include "common/attributes.hpp"
#include "common/elements.hpp"

namespace mortise::aicpu {
namespace {

enum Input : size_t { kX, kWeights, kRecurrentWeights, kBias, kLengths, kInitialHidden, kInitialCell };
enum Output : size_t { kAllHidden, kLastHidden, kLastCell };
enum class Direction { kForward, kReverse, kBidirectional };

// The sizes of a layer, and where its layout puts things. Offsets count rows.
struct Geometry {
  Geometry(const KernelContext& context, int64_t gate_count)
      : direction(Choice<Direction>(context.node(), "direction", {"forward", "reverse", "bidirectional"})),
        directions(direction == Direction::kBidirectional ? 2 : 1),
        is_batch_first(Flag(context.node(), "layout")) {
    const Value x = context.Input(kX);
    ExpectRank(x, "X", 3);
    ExpectRank(context.Input(kRecurrentWeights), "R", 3);
    steps = x.dim(is_batch_first ? 1 : 0);
    batch = x.dim(is_batch_first ? 0 : 1);
    features = x.dim(2);
    units = context.node().IntAttr("hidden_size", context.Input(kRecurrentWeights).dim(2));
    width = gate_count * units;
    ExpectDims(context.Input(kWeights), "W", {directions, width, features});
    ExpectDims(context.Input(kRecurrentWeights), "R", {directions, width, units});
    ExpectDims(context.Input(kBias), "B", {directions, 2 * width});
    ExpectDims(context.Input(kLengths), "sequence_lens", {batch});
    ExpectDims(context.Input(kInitialHidden), "initial_h", StateDims());
    ExpectDims(context.Input(kInitialCell), "initial_c", StateDims());
  }

  Ints StateDims() const { return is_batch_first ? Ints{batch, directions, units} : Ints{directions, batch, units}; }
  Ints OutputDims() const {
    return is_batch_first ? Ints{batch, steps, directions, units} : Ints{steps, directions, batch, units};
  }
  int64_t InputRow(int64_t time, int64_t sequence) const {
    return is_batch_first ? sequence * steps + time : time * batch + sequence;
  }
  int64_t StateRow(int64_t way, int64_t sequence) const {
    return is_batch_first ? sequence * directions + way : way * batch + sequence;
  }
  int64_t OutputRow(int64_t time, int64_t way, int64_t sequence) const {
    return is_batch_first ? (sequence * steps + time) * directions + way : (time * directions + way) * batch + sequence;
  }

  Direction direction;
  int64_t directions;
  bool is_batch_first;
  int64_t steps;
  int64_t batch;
  int64_t features;
  int64_t units;
  int64_t width;
};

// A matrix that owns its elements, which start as zeros.
struct Rows : Matrix<double> {
  Rows(int64_t count, int64_t width) : Matrix(RowMajor(nullptr, count, width)), storage(count * width) {
    data = storage.data();
  }
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;

  double* Row(int64_t row) const { return data + row * columns; }

  std::vector<double> storage;
};

// The hidden or the cell state of one direction, from its initial value to its last.
struct State : Rows {
  State(const Geometry& geometry, int64_t way, Value initial_value) : Rows(geometry.batch, geometry.units) {
    const Elements<double> initial(initial_value);
    for (int64_t row = 0; row < rows && !initial.empty(); ++row) {
      std::copy_n(initial.data() + geometry.StateRow(way, row) * columns, columns, Row(row));
    }
  }

  void Save(int64_t sequence, const OutputElements<double>& output, int64_t output_row) const {
    if (!output.empty()) std::copy_n(Row(sequence), columns, output.data() + output_row * columns);
  }
};

std::vector<int64_t> ReadLengths(Value value, const Geometry& geometry) {
  const Elements<int64_t> given(value);
  std::vector<int64_t> lengths(geometry.batch, geometry.steps);
  for (int64_t i = 0; i < given.size(); ++i) {
    if (given[i] < 0 || given[i] > geometry.steps)
      Fail("sequence_lens holds ", given[i], "; wanted 0 to ", geometry.steps);
    lengths[i] = given[i];
  }
  return lengths;
}

// sums += rows * weights' + bias
void AddAffine(ThreadPool pool, Matrix<const double> rows, Matrix<const double> weights, const double* bias,
               Matrix<double> sums) {
  MultiplyAdd(pool, rows, weights.Transposed(), sums);
  for (int64_t row = 0; row < sums.rows && bias != nullptr; ++row) {
    for (int64_t column = 0; column < sums.columns; ++column) sums(row, column) += bias[column];
  }
}

}  // namespace

void RecurrentStep::AddRecurrence(Matrix<double> state, int64_t first, int64_t count, Matrix<double> sums) const {
  const int64_t units = hidden.columns;
  AddAffine(pool, Matrix<const double>::RowMajor(state.data, state.rows, units),
            recurrent_weights.Block(first * units, 0, count * units, units),
            recurrent_bias ? recurrent_bias + first * units : nullptr, sums);
}

void RunRecurrentLayer(const KernelContext& context, int64_t gate_count,
                       std::initializer_list<std::string_view> default_activations,
                       FunctionRef<void(const RecurrentStep&)> advance) {
  const Geometry geometry(context, gate_count);
  const auto [direction, directions, is_batch_first, steps, batch, features, units, width] = geometry;
  const std::vector<Activation> activations = ReadActivations(context.node(), directions, default_activations);
  const std::vector<int64_t> lengths = ReadLengths(context.Input(kLengths), geometry);
  const Elements<double> x(context.Input(kX));
  const Elements<double> w(context.Input(kWeights));
  const Elements<double> r(context.Input(kRecurrentWeights));
  const Elements<double> biases(context.Input(kBias));
  const OutputElements<double> all_hidden(context.Output(kAllHidden, geometry.OutputDims()));
  const OutputElements<double> last_hidden(context.Output(kLastHidden, geometry.StateDims()));
  const OutputElements<double> last_cell(context.Output(kLastCell, geometry.StateDims()));
  for (const auto* output : {&all_hidden, &last_hidden, &last_cell}) std::ranges::fill(*output, 0.0);

  for (int64_t way = 0; way < directions; ++way) {
    const double* bias = biases.empty() ? nullptr : biases.data() + way * 2 * width;
    const Rows projected(steps * batch, width);
    AddAffine(context.pool(), Matrix<const double>::RowMajor(x.data(), steps * batch, features),
              Matrix<const double>::RowMajor(w.data() + way * width * features, width, features), bias, projected);
    const Rows gates(batch, width);
    const State hidden(geometry, way, context.Input(kInitialHidden));
    const State cell(geometry, way, context.Input(kInitialCell));
    const RecurrentStep step{
        .pool = context.pool(),
        .direction = way,
        .activations = &activations[way * default_activations.size()],
        .clip = std::abs(context.node().FloatAttr("clip", HUGE_VALF)),
        .recurrent_weights = Matrix<const double>::RowMajor(r.data() + way * width * units, width, units),
        .recurrent_bias = bias ? bias + width : nullptr,
        .gates = gates,
        .hidden = hidden,
        .cell = cell};

    // A sequence that has ended is still advanced with the others, but nothing reads its state again.
    const bool is_backward = way == 1 || direction == Direction::kReverse;
    for (int64_t taken = 0; taken < steps; ++taken) {
      const auto time = [&](int64_t sequence) { return is_backward ? lengths[sequence] - 1 - taken : taken; };
      for (int64_t i = 0; i < batch; ++i) {
        if (taken < lengths[i]) std::copy_n(projected.Row(geometry.InputRow(time(i), i)), width, gates.Row(i));
      }
      advance(step);
      for (int64_t i = 0; i < batch; ++i) {
        if (taken < lengths[i]) hidden.Save(i, all_hidden, geometry.OutputRow(time(i), way, i));
        if (taken + 1 != lengths[i]) continue;
        hidden.Save(i, last_hidden, geometry.StateRow(way, i));
        cell.Save(i, last_cell, geometry.StateRow(way, i));
      }
    }
  }
}

}  // namespace mortise::aicpu
