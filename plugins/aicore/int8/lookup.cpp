// Activations of quantised tensors. A function of one byte has 256 results, so it is computed once, as a table.
#include "chain.hpp"
#include "int8/operands.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

// A QLinear activation, perhaps times its own input as in SiLU, or any float activation between two conversions.
const Pattern& ByteLookupPattern() {
  static const Pattern pattern = [] {
    const Pattern gate = Pattern("QLinearMul", kOrtDomain).AtAnyInput().As("gate").If([](Node mul, const Match& match) {
      const Value x = match["head"].Input(0);
      return mul.Input(0) == x || mul.Input(3) == x;
    });
    const Pattern activation =
        Pattern({"Abs", "Clip", "Erf", "Gelu", "HardSigmoid", "HardSwish", "LeakyRelu", "Neg", "Pow", "Relu", "Sigmoid",
                 "Sqrt", "Tanh"})
            .As("activation")
            .If([](Node node, const Match& /*match*/) { return ActivationOf(node).has_value(); });
    const Pattern whole = Pattern({"QLinearLeakyRelu", "QLinearSigmoid"}, kOrtDomain).As("head");
    const Pattern spelled_out = Pattern("DequantizeLinear")
                                    .As("head")
                                    .If(ConvertsByConstants)
                                    .Then(Optional(activation))
                                    .Then(Pattern("QuantizeLinear").As("quantize").If(ConvertsByConstants));
    return whole.Or(spelled_out).Then(Optional(gate));
  }();
  return pattern;
}

ByteTable TableOf(const Match& match) {
  const Node head = match["head"];
  const Node quantize = match["quantize"];
  Activation activation;
  if (head.Is("QLinearSigmoid", kOrtDomain)) activation = {Activation::Kind::kSigmoid};
  if (head.Is("QLinearLeakyRelu", kOrtDomain)) activation = {Activation::Kind::kLeakyRelu, head.FloatAttr("alpha")};
  if (match["activation"]) activation = ActivationOf(match["activation"]).value_or(activation);
  const ByteOutput y = quantize ? ByteOutputOf(quantize, 1) : ByteOutputOf(head, 3);
  ByteTable table = TabulateBytes(QuantizationOf(head, 1, head.Input(0)), activation, y.params);
  if (const Node gate = match["gate"]) {
    const ByteTable x = IdentityTable();
    const auto operand = [&](size_t input) {
      return ByteRow{match.Makes(gate.Input(input)) ? table.data() : x.data()};
    };
    CombineBytes(ByteArithmeticOf(gate), operand(0), operand(3), table.data(), table.size());
  }
  return table;
}

class ByteLookup final : public Operation {
 public:
  ByteLookup(Node node, const Settings& settings) : size_(node.Output(0).size()), team_(settings.threads, size_ * 4) {
    const Match match = ByteLookupPattern().Read(node);
    x_ = match.PositionOf("head", 0);
    format_ = node.Input(x_).format();
    table_ = TableOf(match);
  }

  void Plan(const RunningParam& param) const override { param.input(x_).format = param.output(0).format = format_; }

  void Run(const KernelContext& context) const override {
    const auto* const x = context.Input(x_).data<uint8_t>();
    auto* const y = context.Output(0).mutable_data<uint8_t>();
    team_.ForRanges(context.pool(), size_, [&](size_t begin, size_t end, size_t /*member*/) {
      LookUpBytes(table_, x + begin, y + begin, end - begin);
    });
  }

 private:
  size_t size_;
  Team team_;
  size_t x_ = 0;
  int32_t format_ = 0;
  ByteTable table_{};
};

Status CheckByteLookup(Node node) {
  if (Status status = CheckQuantization(node, 1); !status.ok()) return status;
  return CheckQuantization(node, 3);
}

const Registration kByteLookupRows([](Table& table) {
  table.Add({.type = "QLinearLeakyRelu",
             .since = 1,
             .make = Make<ByteLookup>,
             .attributes = {"alpha"},
             .check = CheckByteLookup,
             .checks_types = true,
             .domain = kOrtDomain});
  table.Add({.type = "QLinearSigmoid",
             .since = 1,
             .make = Make<ByteLookup>,
             .check = CheckByteLookup,
             .checks_types = true,
             .domain = kOrtDomain});
  table.AddGroup({.type = "QLinearLookup", .make = Make<ByteLookup>, .matcher = ByteLookupPattern()});
});

}  // namespace
}  // namespace mortise::aicore
