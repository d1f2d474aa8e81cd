// Quantised values of fewer than 8 bits, several to a byte, with the first in the lowest bits.
#pragma once

#include <string>

#include "ops/microsoft/common.hpp"

namespace mortise::host::microsoft {

inline int64_t BlockCount(int64_t length, int64_t block) { return (length + block - 1) / block; }

inline void RefuseOtherBits(const Operator& op) {
  const int64_t bits = op.Int("bits", 0);
  if (bits != 2 && bits != 4 && bits != 8)
    Throw(Code::kUnsupported, "bits is ", bits, "; only 2, 4 and 8 are implemented");
}

// Gives each code a byte of its own, along the last axis. The rank of `bytes` must be known.
inline Wire UnpackCodes(const Wire& bytes, int64_t bits) {
  if (bits == 8) return bytes;
  std::string shifts;
  for (int64_t shift = 0; shift < 8; shift += bits) shifts += static_cast<char>(shift);
  const Wire amounts = ConstantBeside(bytes, Tensor::FromBytes({DataType::kUint8, Shape{8 / bits}}, shifts));
  const Wire shifted = Op("BitShift", {InsertAxes(bytes, {-1}), amounts}, {StringAttr("direction", "RIGHT")});
  const Wire codes = Op("BitwiseAnd", {shifted, ScalarLike(bytes, (1 << bits) - 1)});
  return ReshapeAfter(codes, bytes.type.shape->size() - 1, {ExtentOf(bytes, -1) * (8 / bits)});
}

}  // namespace mortise::host::microsoft
