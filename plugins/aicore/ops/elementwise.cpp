// Operators that compute each element on its own. They work in the format that their input arrives in.
#include <algorithm>

#include "chain.hpp"
#include "elementwise/fused.hpp"
#include "lengths/elementwise.hpp"
#include "ops/ops.hpp"

namespace mortise::aicore {
namespace {

// In elements. Far less than a second thread is worth.
constexpr size_t kLargestSmallTask = 1024;

class Unary final : public Operation {
 public:
  Unary(Node node, const Settings& settings)
      : activation_(ActivationOf(node).value()),
        format_(node.Input(0).format()),
        size_(node.Input(0).size()),
        team_(settings.threads, size_ * kElementWork) {}

  void Plan(const RunningParam& param) const override {
    param.input(0).format = param.output(0).format = format_;
    param.InPlace(0, 0);
  }

  void Run(const KernelContext& context) const override {
    const float* x = InputData(context, 0);
    float* y = OutputData(context);
    team_.ForRanges(context.pool(), size_, [&](size_t begin, size_t end, size_t /*member*/) {
      Activate(activation_, x + begin, y + begin, end - begin);
    });
  }

  Kernel AsSmallKernel() const override {
    if (size_ > kLargestSmallTask || activation_.is_scaled()) return nullptr;
    return [kind = activation_.kind, alpha = activation_.alpha, beta = activation_.beta,
            size = static_cast<uint32_t>(size_)](const KernelContext& context) {
      Activate({kind, alpha, beta}, InputData(context, 0), OutputData(context), size);
    };
  }

 private:
  Activation activation_;
  int32_t format_;
  size_t size_;
  Team team_;
};

class Binary final : public Operation {
 public:
  Binary(const Chain& chain, const Settings& settings)
      : node_(chain.node),
        a_(chain.Operand(0)),
        b_(chain.Operand(1)),
        format_(ChooseFormat()),
        broadcast_(ArithmeticOf(chain.head), chain.activation, node_.Output(0).dims(), format_, StridesOfInput(a_),
                   StridesOfInput(b_), settings.threads) {}

  void Plan(const RunningParam& param) const override {
    param.output(0).format = format_;
    for (const size_t input : {b_, a_}) {
      param.input(input).format = FormatOfInput(input);
      if (node_.Input(input).dims() == node_.Output(0).dims()) param.InPlace(0, input);
    }
  }

  void Run(const KernelContext& context) const override {
    broadcast_.Run(context.pool(), InputData(context, a_), InputData(context, b_), OutputData(context));
  }

  Kernel AsSmallKernel() const override {
    const size_t size = node_.Output(0).size();
    const auto is_flat = [&](size_t input) {
      return node_.Input(input).size() == size || node_.Input(input).size() == 1;
    };
    if (size > kLargestSmallTask || !node_.Members().empty() || !is_flat(0) || !is_flat(1)) return nullptr;
    return
        [arithmetic = ArithmeticOf(node_), size = static_cast<uint32_t>(size), a_repeats = node_.Input(0).size() < size,
         b_repeats = node_.Input(1).size() < size](const KernelContext& context) {
          Combine(arithmetic, {InputData(context, 0), a_repeats}, {InputData(context, 1), b_repeats}, {},
                  OutputData(context), size);
        };
  }

 private:
  static Arithmetic ArithmeticOf(Node node) {
    if (node.Is("Add")) return Arithmetic::kAdd;
    if (node.Is("Sub")) return Arithmetic::kSub;
    return node.Is("Mul") ? Arithmetic::kMul : Arithmetic::kDiv;
  }

  bool HasFullRank(size_t input) const { return node_.Input(input).rank() == node_.Output(0).rank(); }

  bool SuitsNhwc(size_t input) const { return MayJoinNhwc(node_.Input(input).dims(), node_.Output(0).rank()); }

  int32_t ChooseFormat() const {
    const auto arrives_nhwc = [&](size_t input) { return HasFullRank(input) && node_.Input(input).format() == kNhwc; };
    return (arrives_nhwc(a_) || arrives_nhwc(b_)) && SuitsNhwc(a_) && SuitsNhwc(b_) ? kNhwc : kNd;
  }

  int32_t FormatOfInput(size_t input) const { return HasFullRank(input) ? format_ : kNd; }
  Strides StridesOfInput(size_t input) const { return StridesOf(node_.Input(input).dims(), FormatOfInput(input)); }

  Node node_;
  size_t a_;
  size_t b_;
  int32_t format_;
  BinaryLoop broadcast_;
};

Status CheckUnary(Node node) {
  if (ActivationOf(node)) return Ok();
  if (node.Is("Clip"))
    return Refuse("a bound is computed at run time or is NaN; only constant numbers are implemented");
  return Refuse("approximate is '", node.StringAttr("approximate"), "'; only 'none' and 'tanh' are implemented");
}

std::unique_ptr<Operation> MakeBinary(Node node, const Settings& settings) {
  static const Pattern pattern = Pattern({"Add", "Div", "Mul", "Sub"}).As("head").Then(Optional(ActivationNodes()));
  return std::make_unique<Binary>(Chain(node, pattern), settings);
}

std::unique_ptr<Operation> MakePow(Node node, const Settings& settings) {
  return ActivationOf(node) ? Make<Unary>(node, settings) : MakeElementwise(node, settings);
}

const Registration kElementwiseRows([](Table& table) {
  const auto add = [&](Operator row) {
    row.make_for_lengths = MakeElementwiseForLengths;
    table.Add(row);
  };
  const auto add_unary = [&](int since, std::initializer_list<const char*> types) {
    for (const char* type : types) add({.type = type, .since = since, .make = Make<Unary>});
  };
  add_unary(1, {"Softplus", "Softsign"});
  add_unary(6, {"Abs", "Ceil", "Exp", "Floor", "Log", "Neg", "Reciprocal", "Relu", "Sigmoid", "Sqrt", "Tanh"});
  add_unary(7, {"Cos", "Sin"});
  add_unary(9, {"Erf", "Sign"});
  add_unary(11, {"Round"});
  add_unary(14, {"HardSwish"});
  add_unary(18, {"Mish"});
  add({.type = "Clip", .since = 6, .make = Make<Unary>, .attributes = {"max", "min"}, .check = CheckUnary});
  add({.type = "Elu", .since = 6, .make = Make<Unary>, .attributes = {"alpha"}});
  add({.type = "Gelu", .since = 20, .make = Make<Unary>, .attributes = {"approximate"}, .check = CheckUnary});
  add({.type = "HardSigmoid", .since = 6, .make = Make<Unary>, .attributes = {"alpha", "beta"}});
  add({.type = "LeakyRelu", .since = 6, .make = Make<Unary>, .attributes = {"alpha"}});
  add({.type = "Pow", .since = 7, .make = MakePow});
  add({.type = "Selu", .since = 6, .make = Make<Unary>, .attributes = {"alpha", "gamma"}});
  add({.type = "ThresholdedRelu", .since = 10, .make = Make<Unary>, .attributes = {"alpha"}});
  for (const char* type : {"Add", "Div", "Mul", "Sub"}) add({.type = type, .since = 7, .make = MakeBinary});
  // Only compiled files of release 1.0 have this group. FusedElementwise claims its nodes.
  table.AddGroup({.type = "FusedBinary", .make = MakeBinary});
});

}  // namespace
}  // namespace mortise::aicore
