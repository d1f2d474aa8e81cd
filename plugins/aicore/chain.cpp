#include "chain.hpp"

#include <algorithm>

namespace mortise::aicore {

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
  for (size_t end = 1; end < members.size(); ++end) {
    if (const auto composed = ActivationOf(members[end - 1].Output(0), std::span(members).subspan(end))) {
      activation = *composed;
      members.resize(end);
    }
  }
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
      Fail("its ", member.op_type(), " is no part of a chain");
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
