#include "int8/operands.hpp"

#include <cmath>

#include <numeric>

#include "layout.hpp"

namespace mortise::aicore {

Status CheckQuantization(Node node, size_t scale) {
  for (const size_t input : {scale, scale + 1}) {
    const Value value = node.Input(input);
    if (!value || (value.is_constant() && value.size() == 1)) continue;
    return Refuse("input ", input, " is not one constant for the whole tensor; only that is implemented");
  }
  const Value value = node.Input(scale);
  if (!value || value.type() != DataType::kFloat32) return Refuse("input ", scale, " is not a float32 scale");
  // Sums, products and quotients of numbers with such scales are never NaN.
  if (const float number = *value.data<float>(); std::isnan(number) || number <= 0x1p-60F || number >= 0x1p40F) {
    return Refuse("input ", scale, " is ", number, "; only scales from 2^-60 to 2^40 are implemented");
  }
  return Ok();
}

QuantizationParams QuantizationOf(Node node, size_t scale, Value tensor) {
  const Value zero_point = node.Input(scale + 1);
  return {*node.Input(scale).data<float>(), zero_point ? *zero_point.data<uint8_t>() : uint8_t{0},
          tensor.type() == DataType::kInt8};
}

ByteOutput ByteOutputOf(Node node, size_t scale, Node clip) {
  ByteOutput output{QuantizationOf(node, scale, node.Output(0))};
  const uint8_t flip = SignFlip(output.params.is_signed);
  if (clip && clip.Input(1)) output.low = *clip.Input(1).data<uint8_t>() ^ flip;
  if (clip && clip.Input(2)) output.high = *clip.Input(2).data<uint8_t>() ^ flip;
  return output;
}

ByteArithmetic ByteArithmeticOf(Node node, Node clip) {
  return {node.Is("QLinearMul", kOrtDomain), QuantizationOf(node, 1, node.Input(0)),
          QuantizationOf(node, 4, node.Input(3)), ByteOutputOf(node, 6, clip)};
}

Pattern OptionalByteClip(const char* name) {
  return Optional(Pattern("Clip").As(name).If([](Node clip, const Match& /*match*/) {
    const auto is_fixed = [](Value bound) { return !bound || (bound.is_constant() && bound.rank() == 0); };
    return HoldsBytes(clip.Input(0)) && is_fixed(clip.Input(1)) && is_fixed(clip.Input(2));
  }));
}

Pattern CastOfSums() {
  return Pattern("Cast").If([](Node cast, const Match& /*match*/) {
    return cast.Input(0).type() == DataType::kInt32 && cast.Output(0).type() == DataType::kFloat32;
  });
}

Op::Matcher WithIntegerTails(Pattern pattern) {
  return [pattern = std::move(pattern)](const OfferedGraph& graph, Node first, const Pattern::Filter& accepts) {
    return pattern(graph, first, [&](Node node) {
      const bool is_integer_tail = (node.Is("Clip") || node.Is("Cast")) && node.Input(0).type() != DataType::kFloat32;
      return is_integer_tail || accepts(node);
    });
  };
}

bool ArrivesChannelsLast(Value value) { return value.format() == kNhwc && !IsSameInBothFormats(value.dims()); }

ByteTable IdentityTable() {
  ByteTable table{};
  std::ranges::iota(table, uint8_t{0});
  return table;
}

ByteTable TabulateBytes(QuantizationParams x, const Activation& activation, QuantizationParams y) {
  ByteTable table = IdentityTable();
  std::array<float, std::tuple_size_v<ByteTable>> numbers{};
  Dequantize(table.data(), x, numbers.data(), table.size());
  Activate(activation, numbers.data(), numbers.data(), table.size());
  Quantize(numbers.data(), y, table.data(), table.size());
  return table;
}

}  // namespace mortise::aicore
