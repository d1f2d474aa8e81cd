#include "int8/tail.hpp"

#include <algorithm>
#include <cmath>

#include "chain.hpp"
#include "int8/operands.hpp"

namespace mortise::aicore {
namespace {

// Sizes that are open in both are taken to be equal, and the task is refused if they turn out not to be.
bool AddsLikeShapes(Node add, const Match& /*match*/) {
  const Value a = add.Input(0);
  const Value b = add.Input(3);
  return a.rank() >= 0 && a.rank() == b.rank() && a.dims() == b.dims();
}

// Whether the node's other input is one constant, or one for each filter.
bool HasFilterConstant(Node node, const Match& match) {
  const Value weights = match["head"].Input(1);
  const Value constant = match.OtherInput(node);
  if (!constant.is_constant() || constant.rank() > weights.rank()) return false;
  if (constant.size() == 1) return true;
  const int channel_axis = 1 - weights.rank();
  return constant.rank() >= -channel_axis && constant.dim(channel_axis) == weights.dim(0) &&
         std::cmp_equal(constant.size(), weights.dim(0));
}

// Divided by any scale that CheckQuantization allows, they stay finite.
bool HasModerateConstants(Node node, const Match& match) {
  const auto is_moderate = [](float number) { return std::abs(number) < 0x1p60F; };
  return std::ranges::all_of(match.OtherInput(node).elements<float>(), is_moderate);
}

bool IsFixedClamp(Node node, const Match& /*match*/) { return ActivationOf(node).has_value(); }

// How the host spells a QDQ convolution whose output is not quantised, or whose bias does not fit the units of its
// sums.
Pattern RescalingPattern() {
  const auto by_filter = [](const char* type, const char* name) {
    return Pattern(type).As(name).If(HasFilterConstant).OnlyWhen(HasModerateConstants);
  };
  const Pattern quantize = Optional(Pattern({"Clip", "Relu"}).As("clamp").If(IsFixedClamp))
                               .Then(Pattern("QuantizeLinear").As("quantize").If(ConvertsByConstants));
  const Pattern rescale = by_filter("Mul", "scale").Then(Optional(by_filter("Add", "offset"))).Then(Optional(quantize));
  return CastOfSums().Then(Optional(rescale));
}

}  // namespace

const Pattern& Int8ChainPattern() {
  static const Pattern pattern = [] {
    const Pattern head = Pattern({"QLinearConv", "ConvInteger", "QLinearMatMul"}).Or(Pattern("QGemm", kOrtDomain));
    const Pattern add = Pattern("QLinearAdd", kOrtDomain).AtAnyInput().As("add").OnlyWhen(AddsLikeShapes);
    return head.As("head")
        .Then(RescalingPattern().Or(OptionalByteClip("clip")))
        .Then(Optional(add.Then(OptionalByteClip("last clip"))));
  }();
  return pattern;
}

Int8Rescaling RescalingOfChain(const Match& match) {
  return {match.OtherInput(match["scale"]), match.OtherInput(match["offset"]),
          match["quantize"] ? ByteOutputOfChain(match).params.scale : 1};
}

ByteOutput ByteOutputOfChain(const Match& match) {
  const Node quantize = match["quantize"];
  if (!quantize) return ByteOutputOf(match["head"], Int8Ports(match["head"]).y_scale, match["clip"]);
  // Quantising keeps the order of numbers, so the clamp may follow it.
  ByteOutput output = ByteOutputOf(quantize, 1);
  const Activation clamp = match["clamp"] ? ActivationOf(match["clamp"]).value_or(Activation()) : Activation();
  const auto level = [&](float bound) {
    uint8_t byte = 0;
    Quantize(&bound, output.params, &byte, 1);
    return static_cast<uint8_t>(byte ^ SignFlip(output.params.is_signed));
  };
  output.low = level(clamp.low());
  output.high = level(clamp.high());
  return output;
}

}  // namespace mortise::aicore
