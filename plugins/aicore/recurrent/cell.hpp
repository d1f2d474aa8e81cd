// The cell of an RNN, GRU or LSTM: its weights, and the arithmetic of one time step.
#pragma once

#include <vector>

#include "operation.hpp"
#include "team.hpp"

namespace mortise::aicore {

// The positions of the operands of all three.
struct RecurrentInput {
  enum : size_t { kX, kWeights, kRecurrentWeights, kBias, kLengths, kInitialHidden, kInitialCell, kPeepholes };
};

// One time step of some sequences, in one direction. Each matrix has a row for each sequence.
struct TimeStep {
  size_t direction;
  size_t time;
  size_t sequences;
  float* gates;  // Arrives as the result of InputProduct.
  size_t gates_stride;
  // These three have `units` columns.
  float* hidden;
  float* cell;
  float* scratch;
};

class RecurrentCell {
 public:
  static Status Check(Node node);
  // The node must have passed Check.
  explicit RecurrentCell(Node node);

  size_t directions() const { return directions_; }
  size_t features() const { return features_; }
  size_t units() const { return units_; }
  // The columns of all the gates.
  size_t width() const { return gate_count_ * units_; }

  void RequestConstants(Node node, const Writer& writer) const;
  void Load(const std::vector<Value>& constants);

  // The GEMM for the part of the gates that does not depend on the state, which all time steps can share.
  GemmArgs InputProduct(size_t direction, const float* x, size_t rows, float* gates) const;
  void Advance(ThreadPool pool, const Team& team, const TimeStep& step) const;

 private:
  enum class Kind { kRnn, kGru, kLstm };

  // The gates that multiply the state as it is. A GRU's candidate does not, and is packed as a matrix of its own.
  size_t plain_width() const { return kind_ == Kind::kGru ? 2 * units_ : width(); }
  size_t input_weights_size() const { return PackedSize(features_, width()); }
  size_t recurrent_weights_size() const {
    return PackedSize(units_, plain_width()) + PackedSize(units_, width() - plain_width());
  }
  void SumBiases(const float* given, float* sums) const;
  void FinishGru(ThreadPool pool, const Team& team, const TimeStep& step, GemmArgs product) const;

  Kind kind_;
  size_t gate_count_;
  size_t directions_;
  size_t features_;
  size_t units_;
  bool resets_last_;
  Activation activation_;  // Of an RNN.
  const float* input_weights_ = nullptr;
  const float* recurrent_weights_ = nullptr;
  // For each direction, the bias of each gate, and then the one that a GRU adds before it resets.
  const float* biases_ = nullptr;
};

}  // namespace mortise::aicore
