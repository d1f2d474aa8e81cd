// An LSTM and a GRU, which give their gates at every step. ONNX's operators give only the hidden states, but once those
// are known, the gates of all steps follow from one product.
#include "base/error.hpp"
#include "ops/ascend/decompositions.hpp"
#include "ops/ascend/formulas.hpp"
#include "ops/operands.hpp"

namespace mortise::host::ascend {
namespace {

// The sizes of a layer, whose input is [steps, batch, features].
struct RecurrentLayer {
  RecurrentLayer(const Wire& x, const Wire& weights, int64_t gate_count) : gates(gate_count) {
    RequireShape(x, "x", Shape(3, MORTISE_UNKNOWN));
    const std::optional<int64_t> columns = DimOf(weights, -1).single();
    if (!columns) Throw(Code::kUnsupported, "it needs the hidden size to be fixed");
    if (*columns == 0 || *columns % gates != 0) {
      Reject("the weights are ", ToString(weights.type), "; wanted the same number of columns for each of ", gates,
             " gates");
    }
    hidden = *columns / gates;
    steps = DimOf(x, 0);
    batch = DimOf(x, 1);
    features = DimOf(x, 2);
  }

  void ExpectWeights(const Wire& weights, const Sizes& rows, std::string_view name) const {
    RequireShape(weights, name, {rows.single().value_or(MORTISE_UNKNOWN), gates * hidden});
  }

  // Along the last axis.
  Wires SplitGates(const Wire& x) const {
    return x.body->AddNode("Split", {x, Sizes(Shape(gates, hidden)).wire()}, {IntAttr("axis", -1)}, gates);
  }

  // Each order has a letter for each gate.
  Wire ReorderGates(const Wire& x, std::string_view from, std::string_view to) const {
    if (from == to) return x;
    const Wires parts = SplitGates(x);
    Wires reordered;
    for (const char gate : to) reordered.push_back(parts[from.find(gate)]);
    return Op("Concat", reordered, {IntAttr("axis", -1)});
  }

  // These two give zeros like `x` for an input that is left out.
  Wire Bias(const Wire& given, const Wire& x, std::string_view name) const {
    if (!given) return Filled(x, 0, gates * hidden);
    RequireShape(given, name, {gates * hidden});
    return given;
  }

  Wire State(const Wire& given, const Wire& x, std::string_view name) const {
    if (!given) return Filled(x, 0, Chain({1, batch, hidden}));
    Shape wanted{batch.single().value_or(MORTISE_UNKNOWN), hidden};
    if (!given.has_rank(2)) wanted.insert(wanted.begin(), 1);
    RequireShape(given, name, wanted);
    return Reshaped(given, {1, batch, hidden});
  }

  int64_t gates;
  int64_t hidden = 0;
  Sizes steps = 0, batch = 0, features = 0;
};

Wire AlongFirstAxis(const Wire& x, int64_t begin, int64_t end) {
  return Op("Slice", {x, Sizes(begin).wire(), Sizes(end).wire()});
}

// ONNX's operators have an axis for the direction, and a row of weights for each unit.
Wire OneDirection(const Wire& x) { return Op("Unsqueeze", {x, Sizes(0).wire()}); }
Wire UnitsFirst(const Wire& weights) { return OneDirection(Transposed(weights, {1, 0})); }
Wire HiddenStates(const Wire& y) { return Op("Squeeze", {y, Sizes(1).wire()}); }

Wire PreviousStates(const Wire& initial, const Wire& states) {
  return AlongFirstAxis(Op("Concat", {initial, states}, {IntAttr("axis", 0)}), 0, -1);
}

Wire Affine(const Wire& x, const Wire& weights, const Wire& bias) {
  return Op("Add", {Op("MatMul", {x, weights}), bias});
}

// c[t] = forget[t] * c[t - 1] + gain[t]. An LSTM of one unit computes this, for each cell as a sequence of its own, if
// its activations are the identity, its input and output gates are 1, and its other two gates are its two features.
Wire CellStates(const RecurrentLayer& layer, const Wire& initial, const Wire& forget, const Wire& gain) {
  const Sizes cells = layer.batch * layer.hidden;
  const auto constant = [&](const Shape& numbers, const Shape& shape) {
    return CastTo(Reshaped(Sizes(numbers, gain.body).wire(), {Sizes(shape)}), gain.data_type());
  };
  const auto feature = [&](const Wire& x) { return Reshaped(x, {layer.steps, cells, 1}); };
  const Wire x = Op("Concat", {feature(forget), feature(gain)}, {IntAttr("axis", 2)});
  const Wire weights = constant({0, 0, 0, 0, 1, 0, 0, 1}, {1, 4, 2});
  const Wire bias = constant({1, 1, 0, 0, 0, 0, 0, 0}, {1, 8});
  const Attributes attributes = NodeAttributes({
      {.name = "hidden_size", .ints = {1}},
      {.name = "activations", .type = AttrType::kListString, .strings = {"Affine", "Affine", "Affine"}},
      {.name = "activation_alpha", .type = AttrType::kListFloat, .floats = {1, 1, 1}},
      {.name = "activation_beta", .type = AttrType::kListFloat, .floats = {0, 0, 0}},
  });
  const Wires inputs{x, weights, constant({0, 0, 0, 0}, {1, 4, 1}), bias, {}, {}, Reshaped(initial, {1, cells, 1})};
  return Reshaped(Op("LSTM", inputs, attributes), {layer.steps, layer.batch, layer.hidden});
}

}  // namespace

// w has the rows for x, and then those for the hidden state. The gate j is the candidate for the cell.
Wires DynamicRnn(const Call& call) {
  call.ExpectDefaults("cell_type direction cell_depth use_peephole keep_prob cell_clip num_proj time_major activation");
  call.ExpectAbsent("seq_length wci wcf wco mask");
  const std::string_view order = call.Choice("gate_order", {"ijfo", "ifjo"});
  const Wires given = call.Promoted(6, Precision::kReal);
  const Wire& x = given[0];
  const RecurrentLayer layer(x, given[1], 4);
  layer.ExpectWeights(given[1], layer.features + layer.hidden, "w");
  const Wire weights = layer.ReorderGates(given[1], order, "iofj");
  Wires biases = layer.SplitGates(layer.ReorderGates(layer.Bias(given[2], x, "b"), order, "iofj"));
  biases[2] = Shifted(biases[2], call.Float("forget_bias"));
  const Wire bias = Op("Concat", biases, {IntAttr("axis", 0)});
  const Wire initial_h = layer.State(given[4], x, "init_h");
  const Wire initial_c = layer.State(given[5], x, "init_c");

  const Wire of_x = UnitsFirst(AlongFirstAxis(weights, 0, -layer.hidden));
  const Wire of_h = UnitsFirst(AlongFirstAxis(weights, -layer.hidden, kToTheEnd));
  const Wire both_biases = OneDirection(Op("Concat", {bias, layer.Bias({}, x, "")}, {IntAttr("axis", 0)}));
  const Wire h = HiddenStates(
      Op("LSTM", {x, of_x, of_h, both_biases, {}, initial_h, initial_c}, {IntAttr("hidden_size", layer.hidden)}));
  if (call.entry.outputs.size() <= 2) return {h, h};

  const Wire x_and_h = Op("Concat", {x, PreviousStates(initial_h, h)}, {IntAttr("axis", 2)});
  const Wires sums = layer.SplitGates(Affine(x_and_h, weights, bias));
  const Wire i = Op("Sigmoid", {sums[0]});
  const Wire o = Op("Sigmoid", {sums[1]});
  const Wire f = Op("Sigmoid", {sums[2]});
  const Wire j = Op("Tanh", {sums[3]});
  const Wire c = CellStates(layer, initial_c, f, Op("Mul", {i, j}));
  return {h, h, c, i, j, f, o, Op("Tanh", {c})};
}

Wires DynamicGru(const Call& call) {
  call.ExpectDefaults("direction cell_depth keep_prob cell_clip num_proj time_major activation reset_after");
  call.ExpectAbsent("seq_length");
  const std::string_view order = call.Choice("gate_order", {"zrh", "rzh"});
  const Wires given = call.Promoted(7, Precision::kReal);
  const Wire& x = given[0];
  const RecurrentLayer layer(x, given[1], 3);
  layer.ExpectWeights(given[1], layer.features, "weight_input");
  layer.ExpectWeights(given[2], layer.hidden, "weight_hidden");
  const Wire of_x = layer.ReorderGates(given[1], order, "zrh");
  const Wire of_h = layer.ReorderGates(given[2], order, "zrh");
  const Wire x_bias = layer.ReorderGates(layer.Bias(given[3], x, "bias_input"), order, "zrh");
  const Wire h_bias = layer.ReorderGates(layer.Bias(given[4], x, "bias_hidden"), order, "zrh");
  const Wire initial = layer.State(given[6], x, "init_h");

  const Wire both_biases = OneDirection(Op("Concat", {x_bias, h_bias}, {IntAttr("axis", 0)}));
  const Wire h = HiddenStates(Op("GRU", {x, UnitsFirst(of_x), UnitsFirst(of_h), both_biases, {}, initial},
                                 {IntAttr("hidden_size", layer.hidden), IntAttr("linear_before_reset", 1)}));
  if (call.entry.outputs.size() <= 2) return {h, h};

  const Wires from_x = layer.SplitGates(Affine(x, of_x, x_bias));
  const Wires from_h = layer.SplitGates(Affine(PreviousStates(initial, h), of_h, h_bias));
  const Wire update = Op("Sigmoid", {Op("Add", {from_x[0], from_h[0]})});
  const Wire reset = Op("Sigmoid", {Op("Add", {from_x[1], from_h[1]})});
  return {h, h, update, reset, Op("Tanh", {Op("Add", {from_x[2], Op("Mul", {reset, from_h[2]})})}), from_h[2]};
}

}  // namespace mortise::host::ascend
