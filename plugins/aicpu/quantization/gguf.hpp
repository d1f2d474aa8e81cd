// GGUF's blocks of quantised weights, as ONNX's specification of DequantizePacked defines them.
#pragma once

#include <cstdint>
#include <string_view>

namespace mortise::aicpu {

struct GgufFormat {
  std::string_view name;
  int64_t elements;  // Of one block.
  int64_t bytes;
  void (*decode)(const uint8_t* block, float* y);
};

// Null if it is not implemented, as for the formats that index a codebook of vectors: iq1, iq2 and iq3.
const GgufFormat* FindGgufFormat(std::string_view name);

}  // namespace mortise::aicpu
