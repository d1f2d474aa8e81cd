#include "chain.hpp"

#include <algorithm>
#include <cmath>

namespace mortise::aicore {
namespace {

using Kind = Activation::Kind;

std::optional<Activation> ClipOf(Node node) {
  Activation clip{Kind::kClamp, node.FloatAttr("min", -kInfinity), node.FloatAttr("max", kInfinity)};
  for (const size_t input : {1, 2}) {
    const Value bound = node.Input(input);
    if (bound && !IsScalarConstant(bound)) return std::nullopt;
    if (bound) (input == 1 ? clip.alpha : clip.beta) = *bound.data<float>();
  }
  if (std::isnan(clip.alpha) || std::isnan(clip.beta)) return std::nullopt;
  return clip;
}

}  // namespace

std::optional<Activation> ActivationOf(Node node) {
  if (node.Is("Relu")) return Activation{Kind::kClamp, 0};
  if (node.Is("Clip")) return ClipOf(node);
  if (node.Is("Abs")) return Activation{Kind::kAbs};
  if (node.Is("Erf")) return Activation{Kind::kErf};
  if (node.Is("Neg")) return Activation{Kind::kNeg};
  if (node.Is("Pow") && IsScalarConstant(node.Input(1)) && node.Input(1).rank() == 0 &&
      *node.Input(1).data<float>() == 2) {
    return Activation{Kind::kSquare};
  }
  if (node.Is("Sigmoid")) return Activation{Kind::kSigmoid};
  if (node.Is("Sqrt")) return Activation{Kind::kSqrt};
  if (node.Is("Tanh")) return Activation{Kind::kTanh};
  if (node.Is("LeakyRelu")) return Activation{Kind::kLeakyRelu, node.FloatAttr("alpha")};
  if (node.Is("HardSigmoid")) return Activation{Kind::kHardSigmoid, node.FloatAttr("alpha"), node.FloatAttr("beta")};
  if (node.Is("HardSwish")) return Activation{Kind::kHardSwish, 1.0F / 6, 0.5F};
  if (node.Is("Gelu") && node.StringAttr("approximate", "none") == "none") return Activation{Kind::kGelu};
  if (node.Is("Gelu") && node.StringAttr("approximate") == "tanh") return Activation{Kind::kGeluTanh};
  return std::nullopt;
}

std::optional<Activation> GatedBy(const Activation& gate) {
  if (gate.kind == Kind::kSigmoid) return Activation{Kind::kSilu};
  if (gate.kind == Kind::kHardSigmoid) return Activation{Kind::kHardSwish, gate.alpha, gate.beta};
  return std::nullopt;
}

bool IsBiasOf(Node gemm, Value value) {
  const bool is_gemm = gemm.Is("Gemm");
  const Value b = gemm.Input(1);
  if (b.rank() != 2 || !value.has_static_shape() || value.rank() < 1 || value.rank() > (is_gemm ? 2 : 1)) return false;
  const int64_t columns = b.dim(gemm.IntAttr("transB", 0) != 0 ? 0 : 1);
  return value.dim(-1) == columns && std::cmp_equal(value.size(), columns);
}

Chain::Chain(Node whole, std::vector<Node> members) : node(whole), head(whole), weights(whole.Input(1)) {
  if (members.empty()) members.push_back(whole);
  if (members[0].Is("Transpose")) {
    transpose = members[0];
    members.erase(members.begin());
  }
  head = members[0];
  weights = transpose ? transpose.Input(0) : head.Input(1);
  Node gemm = head.Is("MatMul") ? head : Node();  // The member that a bias would follow.
  if (head.Is("BatchNormalization")) affine.push_back(head);
  size_t i = 1;
  const bool has_channels = head.Is("Conv") || head.Is("BatchNormalization");
  while (has_channels && i < members.size() && IsAffineAfter(head, members[i], members[i - 1].Output(0))) {
    affine.push_back(members[i++]);
  }
  for (; i < members.size(); ++i) {
    const Node member = members[i];
    if (member.Is("Cast")) {
      gemm = members[++i];
      scale = node.FindInput(OtherInput(gemm, member.Output(0))).value();
    } else if (member.Is("Add")) {
      const Value addend = OtherInput(member, members[i - 1].Output(0));
      const bool is_bias = members[i - 1] == gemm && addend.is_constant() && IsBiasOf(head, addend);
      (is_bias ? bias : residual) = node.FindInput(addend).value();
    } else {
      activation = (member.Is("Mul") ? GatedBy(activation) : ActivationOf(member)).value();
    }
  }
}

std::vector<Chain> ChainsOfConvolutions(Node whole) {
  const std::vector<Node> members = whole.Members();
  if (members.empty()) return {Chain(whole)};
  std::vector<Chain> chains;
  for (auto begin = members.begin(), end = begin; begin != members.end(); begin = end) {
    end = std::find_if(begin + 1, members.end(), [](Node member) { return member.Is("Conv"); });
    chains.emplace_back(whole, std::vector(begin, end));
  }
  return chains;
}

void Destination::Finish(size_t begin, size_t end) const {
  if (addend != nullptr) Combine(Arithmetic::kAdd, {y + begin}, {addend + begin}, {}, y + begin, end - begin);
  Activate(activation, y + begin, y + begin, end - begin);
}

Epilogue::Epilogue(const Chain& chain, int32_t format, size_t threads)
    : residual_(chain.residual),
      activation_(chain.activation),
      format_(format),
      head_size_(chain.head.Output(0).size()),
      head_reads_residual_(residual_ == chain.Operand(0) || residual_ == chain.Operand(1) ||
                           residual_ == chain.Operand(2)) {
  if (residual_ == kNoInput) return;
  const Dims plain = chain.head.Output(0).dims();
  const Dims residual = chain.node.Input(residual_).dims();
  if (residual == plain) return;
  second_pass_.emplace(Arithmetic::kAdd, activation_, chain.node.Output(0).dims(), format, StridesOf(plain, format),
                       StridesOf(residual, format), threads);
}

void Epilogue::Plan(const RunningParam& param, size_t scratch_size, bool in_place) const {
  param.output(0).format = format_;
  param.SetWorkspace((RoundUp(scratch_size, kCacheLineFloats) + (second_pass_ ? head_size_ : 0)) * sizeof(float));
  if (residual_ == kNoInput) return;
  param.input(residual_).format = format_;
  if (in_place && !second_pass_ && !head_reads_residual_) param.InPlace(0, residual_);
}

}  // namespace mortise::aicore
