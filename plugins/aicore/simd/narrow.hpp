// Between float32 and the 16-bit floats.
#pragma once

#include <cstddef>
#include <cstdint>

namespace mortise::aicore {

enum class NarrowType { kFloat16, kBFloat16 };

void WidenFloats(NarrowType type, const uint16_t* x, float* y, size_t count);
// Rounds to nearest even.
void NarrowFloats(NarrowType type, const float* x, uint16_t* y, size_t count);

}  // namespace mortise::aicore
