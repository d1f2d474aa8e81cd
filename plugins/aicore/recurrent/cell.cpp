#include "recurrent/cell.hpp"

#include <algorithm>
#include <string_view>

#include "simd/gates.hpp"

namespace mortise::aicore {
namespace {

int64_t GateCount(Node node) { return node.Is("LSTM") ? 4 : node.Is("GRU") ? 3 : 1; }

// Whether each direction has these activations, which it must name.
bool NamesActivations(Node node, size_t directions, const std::vector<std::string_view>& wanted) {
  const std::vector<std::string_view> names = node.StringsAttr("activations");
  if (names.size() < directions * wanted.size()) return false;
  for (size_t i = 0; i < directions * wanted.size(); ++i) {
    if (names[i] != wanted[i % wanted.size()]) return false;
  }
  return true;
}

Status CheckCellActivations(Node node, size_t directions) {
  const auto has = [&](const std::vector<std::string_view>& wanted) {
    return NamesActivations(node, directions, wanted);
  };
  if (node.StringsAttr("activations").empty()) return Ok();
  if (node.Is("RNN")) return has({"Tanh"}) || has({"Relu"}) ? Ok() : Refuse("only Tanh and Relu are implemented");
  const bool is_default = node.Is("GRU") ? has({"Sigmoid", "Tanh"}) : has({"Sigmoid", "Tanh", "Tanh"});
  return is_default ? Ok() : Refuse("only the default activations are implemented");
}

Status CheckCellWeights(Node node, int64_t directions) {
  const Value w = node.Input(RecurrentInput::kWeights);
  const Value r = node.Input(RecurrentInput::kRecurrentWeights);
  const Value b = node.Input(RecurrentInput::kBias);
  if (!w.is_constant() || !r.is_constant() || (b && !b.is_constant())) {
    return Refuse("W, R or B is computed at run time; only constants are implemented");
  }
  if (w.rank() != 3 || r.rank() != 3 || w.size() == 0 || r.size() == 0) {
    return Refuse("W has shape ", w.dims(), " and R ", r.dims(), "; wanted three axes that are not empty");
  }
  const int64_t units = r.dim(2);
  const int64_t width = GateCount(node) * units;
  const auto fits = [&](Value matrix) { return matrix.dim(0) == directions && matrix.dim(1) == width; };
  const bool bias_fits = !b || (b.rank() == 2 && b.dim(0) == directions && b.dim(1) == 2 * width);
  if (node.IntAttr("hidden_size", units) == units && fits(w) && fits(r) && bias_fits) return Ok();
  return Refuse("W, R, B and hidden_size do not all suit ", directions, " directions of ", units, " units");
}

// The weights often just exceed a cache. Reading them in the same order at each step would then evict every line before
// its next use, so odd steps go backwards, and start with what the step before left there.
void MultiplyState(ThreadPool pool, const Team& team, size_t time, const GemmArgs& product) {
  if (team.size() > 1 || product.rows > product.kernel->mr) return team.RunGemm(pool, product);
  const size_t width = product.kernel->nr * PanelsAtOnce(product.rows);
  const size_t blocks = DivideUp(product.columns, width);
  for (size_t i = 0; i < blocks; ++i) {
    const size_t first = (time % 2 == 0 ? i : blocks - 1 - i) * width;
    RunGemm(product.Block(0, product.rows, first, std::min(width, product.columns - first)));
  }
}

// ONNX's weights have a row for each column of the product.
void PackGateWeights(const float* weights, size_t depth, size_t columns, float* packed) {
  if (columns > 0) Pack({weights, depth, columns, 1, depth}, packed);
}

}  // namespace

Status RecurrentCell::Check(Node node) {
  const std::string_view direction = node.StringAttr("direction", "forward");
  if (direction != "forward" && direction != "reverse" && direction != "bidirectional") {
    return Refuse("direction is '", direction, "'; wanted forward, reverse or bidirectional");
  }
  if (node.Input(RecurrentInput::kPeepholes)) return Refuse("peepholes are not implemented");
  if (node.IntAttr("input_forget", 0) != 0) return Refuse("input_forget is not implemented");
  const int64_t directions = direction == "bidirectional" ? 2 : 1;
  if (Status status = CheckCellActivations(node, directions); !status.ok()) return status;
  return CheckCellWeights(node, directions);
}

RecurrentCell::RecurrentCell(Node node)
    : kind_(node.Is("LSTM")  ? Kind::kLstm
            : node.Is("GRU") ? Kind::kGru
                             : Kind::kRnn),
      gate_count_(GateCount(node)),
      directions_(node.Input(RecurrentInput::kWeights).dim(0)),
      features_(node.Input(RecurrentInput::kWeights).dim(2)),
      units_(node.Input(RecurrentInput::kRecurrentWeights).dim(2)),
      resets_last_(node.IntAttr("linear_before_reset", 0) != 0),
      activation_(NamesActivations(node, directions_, {"Relu"}) ? Activation{Activation::Kind::kClamp, 0}
                                                                : Activation{Activation::Kind::kTanh}) {}

void RecurrentCell::RequestConstants(Node node, const Writer& writer) const {
  // `fill` makes one direction's part of the constant from that direction's part of the input.
  const auto request = [&](const std::string& name, size_t input, size_t size, const auto& fill) {
    const Value given = node.Input(input);
    const std::string key =
        StrCat(node.op_type(), " ", name, " ", directions_, "x", size, " ", given ? StrCat(given.id()) : "none");
    writer.RequestConstant(key, directions_ * size * sizeof(float), [&](void* memory) {
      for (size_t way = 0; way < directions_; ++way) {
        fill(given ? given.data<float>() + way * (given.size() / directions_) : nullptr,
             static_cast<float*>(memory) + way * size);
      }
    });
  };
  request("W", RecurrentInput::kWeights, input_weights_size(),
          [&](const float* w, float* packed) { PackGateWeights(w, features_, width(), packed); });
  request("R", RecurrentInput::kRecurrentWeights, recurrent_weights_size(), [&](const float* r, float* packed) {
    const size_t plain = plain_width();
    PackGateWeights(r, units_, plain, packed);
    PackGateWeights(r + plain * units_, units_, width() - plain, packed + PackedSize(units_, plain));
  });
  request(resets_last_ ? "B before reset" : "B", RecurrentInput::kBias, width() + units_,
          [&](const float* b, float* sums) { SumBiases(b, sums); });
}

void RecurrentCell::SumBiases(const float* given, float* sums) const {
  std::fill_n(sums, width() + units_, 0.0F);
  if (given == nullptr) return;
  std::copy_n(given, width(), sums);
  for (size_t i = 0; i < width(); ++i) sums[resets_last_ && i >= plain_width() ? i + units_ : i] += given[width() + i];
}

void RecurrentCell::Load(const std::vector<Value>& constants) {
  input_weights_ = constants.at(0).data<float>();
  recurrent_weights_ = constants.at(1).data<float>();
  biases_ = constants.at(2).data<float>();
}

GemmArgs RecurrentCell::InputProduct(size_t direction, const float* x, size_t rows, float* gates) const {
  return {.rows = rows,
          .columns = width(),
          .depth = features_,
          .a = x,
          .a_stride = features_,
          .packed_b = input_weights_ + direction * input_weights_size(),
          .c = gates,
          .c_stride = width(),
          .bias = biases_ + direction * (width() + units_)};
}

void RecurrentCell::Advance(ThreadPool pool, const Team& team, const TimeStep& step) const {
  const GemmArgs product{.rows = step.sequences,
                         .columns = plain_width(),
                         .depth = units_,
                         .a = step.hidden,
                         .a_stride = units_,
                         .packed_b = recurrent_weights_ + step.direction * recurrent_weights_size(),
                         .c = step.gates,
                         .c_stride = step.gates_stride,
                         .addend = step.gates};
  MultiplyState(pool, team, step.time, product);
  if (kind_ == Kind::kGru) return FinishGru(pool, team, step, product);
  for (size_t i = 0; i < step.sequences; ++i) {
    const float* gates = step.gates + i * step.gates_stride;
    if (kind_ == Kind::kLstm) {
      AdvanceLstm(gates, step.cell + i * units_, step.hidden + i * units_, units_);
    } else {
      Activate(activation_, gates, step.hidden + i * units_, units_);
    }
  }
}

// `product` is that of the update and reset gates, from which the candidate's differs in a few operands.
void RecurrentCell::FinishGru(ThreadPool pool, const Team& team, const TimeStep& step, GemmArgs product) const {
  product.columns = units_;
  product.packed_b = static_cast<const float*>(product.packed_b) + PackedSize(units_, plain_width());
  if (resets_last_) {
    product.c = step.scratch;
    product.c_stride = units_;
    product.addend = nullptr;
    product.bias = biases_ + step.direction * (width() + units_) + width();
  } else {
    for (size_t i = 0; i < step.sequences; ++i) {
      ResetGru(step.gates + i * step.gates_stride, step.hidden + i * units_, step.scratch + i * units_, units_);
    }
    product.a = step.scratch;
    product.addend = product.c = step.gates + plain_width();
  }
  MultiplyState(pool, team, step.time, product);
  for (size_t i = 0; i < step.sequences; ++i) {
    AdvanceGru(step.gates + i * step.gates_stride, resets_last_ ? step.scratch + i * units_ : nullptr,
               step.hidden + i * units_, units_);
  }
}

}  // namespace mortise::aicore
