#include "blocks/packing.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>

#include "simd/gemm.hpp"

namespace mortise::aicore {
namespace {

// The constant starts with what the values of the weights decided, since a loaded task cannot see those.
struct alignas(kCacheLineFloats * sizeof(float)) PackedHeader {
  Storage scales;
  Storage zero_points;
  bool is_finite;
};

size_t PanelColumns() { return kBlockPanelVectors * VectorWidth(); }

// Reads an operand whose elements are float32, or codes. Signed codes come out with half of their range added.
class OperandReader {
 public:
  OperandReader(const BlockOperand& operand, size_t bits)
      : operand_(operand),
        bytes_(operand.value.data<uint8_t>()),
        bits_(operand.value.type() == DataType::kFloat32 ? 32 : bits),
        sign_(operand.value.type() == DataType::kInt4 || operand.value.type() == DataType::kInt8 ? 1U << (bits - 1)
                                                                                                 : 0) {}

  uint32_t Code(size_t column, size_t row) const {
    const size_t bit = operand_.IndexOf(column, row) * bits_;
    return (bytes_[bit / 8] >> bit % 8 & ((1U << bits_) - 1)) ^ sign_;
  }

  // The bits of a float32.
  uint32_t Number(size_t column, size_t row) const {
    if (bits_ < 32) return std::bit_cast<uint32_t>(static_cast<float>(Code(column, row)));
    return WordAt(operand_.IndexOf(column, row) * sizeof(float));
  }

  // The codes of a column from `row` on, each `width` bits wide and the first lowest. Those from `end` on are zero.
  uint32_t Word(size_t column, size_t row, size_t end, size_t width) const {
    const size_t count = 32 / width;
    const size_t bit = operand_.IndexOf(column, row) * bits_;
    if (operand_.row_stride == 1 && width == bits_ && bit % 8 == 0 && row + count <= end)
      return WordAt(bit / 8) ^ sign_ * (width == 4 ? 0x11111111 : 0x01010101);
    uint32_t word = 0;
    for (size_t i = 0; i < count && row + i < end; ++i) word |= Code(column, row + i) << i * width;
    return word;
  }

 private:
  uint32_t WordAt(size_t byte) const {
    uint32_t word = 0;
    std::memcpy(&word, bytes_ + byte, sizeof word);
    return word;
  }

  BlockOperand operand_;
  const uint8_t* bytes_;
  size_t bits_;
  uint32_t sign_;
};

// Codes are exact in bfloat16, and so are the usual scales of a model that was trained in it. That saves a tenth of the
// bytes that a token reads.
Storage NarrowestStorage(Value numbers) {
  if (!numbers) return Storage::kShared;
  if (numbers.type() != DataType::kFloat32) return Storage::kBFloat16;
  const auto is_exact = [](float number) { return (std::bit_cast<uint32_t>(number) & 0xFFFF) == 0; };
  return std::ranges::all_of(numbers.elements<float>(), is_exact) ? Storage::kBFloat16 : Storage::kFloat32;
}

bool AreFiniteParameters(Value numbers) {
  if (!numbers || numbers.type() != DataType::kFloat32) return true;
  return std::ranges::all_of(numbers.elements<float>(), [](float number) { return std::isfinite(number); });
}

// From the order 01234567 to 04152637, by swapping the middle bytes and then the middle nibbles of each half.
uint32_t InterleaveNibbles(uint32_t word) {
  const auto swap = [&](uint32_t mask, int distance) {
    const uint32_t difference = (word ^ word >> distance) & mask;
    word ^= difference | difference << distance;
  };
  swap(0x0000FF00, 8);
  swap(0x00F000F0, 4);
  return word;
}

// Into zeroed memory.
void PackParameter(uint32_t number, Storage storage, size_t lane, size_t lanes, uint32_t* to) {
  if (storage == Storage::kFloat32) {
    to[lane] = number;
  } else {
    to[lane < lanes ? lane : lane - lanes] |= lane < lanes ? number >> 16 : number;
  }
}

// Into zeroed memory.
void PackPanels(const BlockSource& source, const BlockWeights& weights, uint32_t* packed) {
  const size_t lanes = VectorWidth();
  const size_t width = PanelColumns();
  const size_t blocks = weights.blocks();
  const size_t word_codes = 32 / weights.bits;
  const OperandReader codes(source.codes, source.bits);
  const OperandReader scales(source.scales, source.bits);
  const bool has_zero_points = weights.zero_points != Storage::kShared;
  const OperandReader zero_points(has_zero_points ? source.zero_points : source.scales, source.bits);
  for (size_t column = 0; column < weights.columns; ++column) {
    const size_t lane = column % width;
    uint32_t* to = packed + weights.WordsOf(column - lane);
    for (size_t block = 0, row = 0; block < blocks; ++block) {
      PackParameter(scales.Number(column, block), weights.scales, lane, lanes, to);
      to += static_cast<size_t>(weights.scales) * lanes;
      if (has_zero_points) PackParameter(zero_points.Number(column, block), weights.zero_points, lane, lanes, to);
      to += static_cast<size_t>(weights.zero_points) * lanes;
      for (const size_t end = row + weights.block_size; row < end; row += word_codes, to += width) {
        const uint32_t word = codes.Word(column, row, weights.depth, weights.bits);
        to[lane] = weights.bits == 4 ? InterleaveNibbles(word) : word;
      }
    }
  }
}

// A tied embedding table is a Reshape of the last product's codes, so it is another value with the same bytes and the
// same scales. Naming the codes by their bytes lets the two share one constant.
std::string KeyOf(const BlockSource& source) {
  const Value codes = source.codes.value;
  const Value zero_points = source.zero_points.value;
  return StrCat("blocks ", source.depth, " ", source.columns, " ", source.bits, " ", source.block_size, " ",
                codes.type(), " ", source.codes.column_stride, " ", std::hash<std::string_view>()(codes.bytes()), " ",
                source.scales.value.id(), " ", zero_points ? StrCat(zero_points.id()) : "");
}

}  // namespace

BlockWeights ShapeOfBlocks(const BlockSource& source) {
  return {.depth = source.depth,
          .columns = source.columns,
          .bits = std::max<size_t>(source.bits, 4),
          .block_size = source.block_size,
          .shared_zero_point = source.default_zero_point};
}

void RequestBlocks(const BlockSource& source, const Writer& writer) {
  BlockWeights weights = ShapeOfBlocks(source);
  weights.scales = NarrowestStorage(source.scales.value);
  weights.zero_points = NarrowestStorage(source.zero_points.value);
  const size_t size = sizeof(PackedHeader) + weights.WordsOf(RoundUp(weights.columns, PanelColumns())) * sizeof(float);
  writer.RequestConstant(KeyOf(source), size, [&](void* memory) {
    std::memset(memory, 0, size);
    auto* const header = static_cast<PackedHeader*>(memory);
    header->scales = weights.scales;
    header->zero_points = weights.zero_points;
    header->is_finite = AreFiniteParameters(source.scales.value) && AreFiniteParameters(source.zero_points.value);
    PackPanels(source, weights, reinterpret_cast<uint32_t*>(header + 1));
  });
}

BlockWeights LoadBlocks(const BlockWeights& shape, Value constant) {
  const auto* const header = constant.data<PackedHeader>();
  BlockWeights weights = shape;
  weights.scales = header->scales;
  weights.zero_points = header->zero_points;
  weights.is_finite = header->is_finite;
  weights.words = reinterpret_cast<const float*>(header + 1);
  return weights;
}

}  // namespace mortise::aicore
