// Products with weights that are quantised in blocks, and stay so in memory. A weight is (code - zero point) * scale,
// and each block of a column has its own zero point and scale.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>

#include "arithmetic.hpp"

namespace mortise::aicore {

// A panel of weights is this many vectors wide, with a column in each lane.
inline constexpr size_t kBlockPanelVectors = 2;
// Kernels take this many codes of a column at a time, so a block's size is a multiple of it.
inline constexpr size_t kStepCodes = 8;

// How the scales or the zero points of one block of a panel are held. The value is the number of vectors that takes.
enum class Storage : uint8_t {
  kShared,    // One for all the weights.
  kBFloat16,  // A word has a column of the panel's first vector in its low half, and one of the second in its high
              // half.
  kFloat32,
};

// Activations that are rounded to 8 bits together. Each is about code * scale.
struct ActivationGroup {
  // With more, the products of 4-bit and 8-bit codes could overflow the int16 in which x86 sums them.
  static constexpr size_t kMostCodes = 32;

  int8_t codes[kMostCodes];
  float scale;
  float sum;  // Of the codes.
};

// Packed weights, in the order in which kernels read them: panel after panel, and in each, block after block. A block
// is its scales, its zero points, and then rows of words of unsigned codes. A word has four 8-bit codes of a column. Of
// eight 4-bit codes, it has the first four in the low halves of its bytes, and the others in the high halves.
struct BlockWeights {
  size_t depth;
  size_t columns;
  size_t bits;  // 4 or 8.
  size_t block_size;
  Storage scales = Storage::kFloat32;
  Storage zero_points = Storage::kShared;
  float shared_zero_point = 0;
  bool is_finite = true;  // Whether all scales and zero points are.
  const float* words = nullptr;

  size_t blocks() const { return DivideUp(depth, block_size); }
  size_t padded_depth() const { return blocks() * block_size; }
  size_t group_size() const { return std::gcd(block_size, ActivationGroup::kMostCodes); }
  size_t groups() const { return padded_depth() / group_size(); }

  size_t parameter_vectors() const { return static_cast<size_t>(scales) + static_cast<size_t>(zero_points); }
  size_t block_vectors() const { return parameter_vectors() + block_size * bits / 32 * kBlockPanelVectors; }
  // The words that `count` columns take, if they are whole panels.
  size_t WordsOf(size_t count) const { return count / kBlockPanelVectors * blocks() * block_vectors(); }

  // `first` must start a panel.
  BlockWeights Columns(size_t first, size_t count) const {
    BlockWeights part = *this;
    part.columns = count;
    part.words += WordsOf(first);
    return part;
  }
};

// c = a * weights + bias + addend
struct BlockResult {
  float* c;
  size_t stride;
  const float* bias = nullptr;    // One for each column.
  const float* addend = nullptr;  // Laid out like c. It may be c.
};

// Rounds a row of activations into weights.groups() groups. False if a group has a NaN or an infinity, or is so small
// that its scale would be subnormal.
bool RoundActivations(const float* a, const BlockWeights& weights, ActivationGroup* groups);
// The weights must be finite, since it applies their scales and zero points to whole sums.
void MultiplyRounded(const ActivationGroup* a, size_t rows, const BlockWeights& weights, const BlockResult& result);

// In float32, for one row that is padded with zeros to whole blocks.
void MultiplyRow(const float* a, const BlockWeights& weights, const BlockResult& result);
// Into the panels that RunGemm reads.
void DequantizePanels(const BlockWeights& weights, float* packed);

}  // namespace mortise::aicore
