#include "chain.hpp"

#include <algorithm>

namespace mortise::aicore {
namespace {

bool MayHaveLikeShapes(Node add, const Match& /*match*/) {
  const Value a = add.Input(0);
  const Value b = add.Input(1);
  const auto may_match = [](int64_t one, int64_t other) { return one == other || one < 0 || other < 0; };
  return a.rank() < 0 || b.rank() < 0 || std::ranges::equal(a.dims(), b.dims(), may_match);
}

// The original weights are released once they are packed, so they cannot also serve as the residual.
bool AddsNoWeights(Node add, const Match& match) {
  const Value residual = match.OtherInput(add);
  const auto packs = [&](Node node) { return node != add && node.Input(node.Is("Transpose") ? 0 : 1) == residual; };
  return !residual.is_constant() || std::ranges::none_of(match.nodes(), packs);
}

}  // namespace

bool IsBiasOf(Node gemm, Value value) {
  const bool is_gemm = gemm.Is("Gemm");
  const Value b = gemm.Input(1);
  if (b.rank() != 2 || !value.has_static_shape() || value.rank() < 1 || value.rank() > (is_gemm ? 2 : 1)) return false;
  const int64_t columns = b.dim(gemm.IntAttr("transB", 0) != 0 ? 0 : 1);
  return value.dim(-1) == columns && std::cmp_equal(value.size(), columns);
}

Pattern BiasAdd(const std::string& stage) {
  return Pattern("Add").As(stage + "bias").If([head = stage + "head"](Node add, const Match& match) {
    const Value bias = match.OtherInput(add);
    return bias.is_constant() && IsBiasOf(match[head], bias);
  });
}

Pattern ResidualAdd(const std::string& stage) {
  return Pattern("Add").As(stage + "residual").OnlyWhen(MayHaveLikeShapes).OnlyWhen(AddsNoWeights);
}

Chain::Chain(Node whole, const Match& match, const std::string& stage)
    : node(whole),
      head(match[stage + "head"]),
      pad(match[stage + "pad"]),
      transpose(match[stage + "transpose"]),
      weights(transpose ? transpose.Input(0) : head.Input(1)),
      affine(match.All(stage + "affine")),
      scale(match.PositionOf(match.OtherInput(match[stage + "scale"]))),
      bias(match.PositionOf(match.OtherInput(match[stage + "bias"]))),
      residual(match.PositionOf(match.OtherInput(match[stage + "residual"]))),
      activation(MatchedActivation(match, stage)) {}

size_t Chain::Operand(size_t input) const {
  if (input == 0 && pad) return OperandPosition(node, pad, 0);
  if (input == 1 && transpose) return OperandPosition(node, transpose, 0);
  return OperandPosition(node, head, input);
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
