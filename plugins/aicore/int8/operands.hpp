// What the quantised operators share: reading scales and zero points, and taking in a Clip of their bytes.
#pragma once

#include "mortise/pattern.hpp"
#include "simd/bytes.hpp"
#include "table.hpp"

namespace mortise::aicore {

inline constexpr const char* kOrtDomain = "com.microsoft";

inline bool HoldsBytes(Value value) { return value.type() == DataType::kUint8 || value.type() == DataType::kInt8; }
inline bool IsOneNumber(Value value) { return value.has_static_shape() && value.size() == 1; }

// The input at `scale` and the zero point after it, which may be absent, must each be one constant.
Status CheckQuantization(Node node, size_t scale);
// Of `tensor`, by inputs that passed that check.
QuantizationParams QuantizationOf(Node node, size_t scale, Value tensor);
// `clip` may be absent.
ByteOutput ByteOutputOf(Node node, size_t scale, Node clip = {});
// Of a QLinearAdd or a QLinearMul.
ByteArithmetic ByteArithmeticOf(Node node, Node clip = {});

// A condition on a QuantizeLinear or DequantizeLinear.
inline bool ConvertsByConstants(Node node, const Match& /*match*/) { return CheckQuantization(node, 1).ok(); }
// The host leaves a Clip of bytes where a Relu clamps more than quantising does, as it does if the zero point is 0.
Pattern OptionalByteClip(const char* name);
// A Cast from int32 to float32.
Pattern CastOfSums();
// A matcher that may also take Clip and Cast nodes which aicore refuses alone. The pattern must check those itself.
Op::Matcher WithIntegerTails(Pattern pattern);

// Whether a value arrives channels-last, and would have to be converted for ND.
bool ArrivesChannelsLast(Value value);

// The table that leaves every byte as it is.
ByteTable IdentityTable();
// What dequantising, an activation and quantising make of each byte.
ByteTable TabulateBytes(QuantizationParams x, const Activation& activation, QuantizationParams y);

}  // namespace mortise::aicore
