// What the definitions of ONNX Runtime's quantised operators share.
#pragma once

#include <string_view>

#include "ops/op_def.hpp"

namespace mortise::host::quantized {

// The parts of MicrosoftQuantizedOps, each defined in the file that it names.
OpDefs QLinearOps();
OpDefs QLinearWindowOps();
OpDefs QuantizedProductOps();
OpDefs QuantizedLayerOps();

inline std::vector<DataType> ByteTypes() { return {DataType::kInt8, DataType::kUint8}; }

// Throws if x is present, and known to have another rank.
void ExpectRank(const Wire& x, std::string_view name, size_t rank);

// A scale or zero point for a whole tensor as a scalar, though files also hold it as a vector of one. An absent one
// stays absent.
Wire PerTensor(const Wire& parameter, std::string_view name);

// These two take one scale and one zero point for the whole tensor. The zero point may be absent.
Wire Dequantize(const Wire& x, const Wire& scale, const Wire& zero_point);
Wire Quantize(const Wire& x, const Wire& scale, const Wire& zero_point, DataType type);

// The input at `index` as float32, by the scale and zero point that follow it.
Wire DequantizeInput(const Wires& inputs, size_t index);
// `y` in the type of the first input, by the scale at `index` and the zero point that follows it.
Wire QuantizeOutput(const Wire& y, const Wires& inputs, size_t index);

}  // namespace mortise::host::quantized
