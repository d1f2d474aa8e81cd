#include "blocks/source.hpp"

#include <algorithm>
#include <initializer_list>

#include "simd/blocks.hpp"

namespace mortise::aicore {
namespace {

bool HoldsCodes(Value value) {
  using enum DataType;
  return std::ranges::contains(std::initializer_list{kInt4, kUint4, kInt8, kUint8}, value.type());
}

float MiddleCode(size_t bits) { return static_cast<float>(1U << (bits - 1)); }

// The standard's zero point is 0 by default.
float ZeroOfType(DataType type) {
  return type == DataType::kInt4 || type == DataType::kInt8 ? MiddleCode(BitsOf(type)) : 0;
}

// ONNX Runtime's operators pad the zero points of each column to whole bytes.
size_t PaddedToBytes(size_t count, size_t bits) { return RoundUp(count, 8 / bits); }

Status CheckPackable(Node node, std::initializer_list<size_t> weights, int64_t bits) {
  for (const size_t input : weights) {
    const Value value = node.Input(input);
    if (value && (!value.is_constant() || value.size() == 0))
      return Refuse("input ", input, " is empty or no constant; only weights that can be packed are implemented");
  }
  if (const DataType type = node.Input(2).type(); type != DataType::kFloat32)
    return Refuse("the scales are ", type, "; only float32 is implemented");
  if (bits != 2 && bits != 4 && bits != 8) return Refuse("bits is ", bits, "; only 2, 4 and 8 are implemented");
  if (const int64_t size = node.IntAttr("block_size"); size <= 0 || size % kStepCodes != 0)
    return Refuse("block_size is ", size, "; only multiples of ", kStepCodes, " are implemented");
  return Ok();
}

int64_t BitsOfTable(Node gather) {
  const DataType type = gather.Input(0).type();
  return type == DataType::kUint8 ? gather.IntAttr("bits") : static_cast<int64_t>(BitsOf(type));
}

// A block may be declared far longer than its column, and padding the column to it would waste memory.
size_t BlockSizeWithin(Node node, size_t depth) {
  return std::min<size_t>(node.IntAttr("block_size"), RoundUp(depth, kStepCodes));
}

}  // namespace

// The host has checked the sizes of its operands.
Status CheckNBitWeights(Node matmul) {
  if (matmul.Input(4)) return Refuse("it has g_idx; only blocks of neighbouring rows are implemented");
  if (matmul.IntAttr("weight_prepacked") != 0) return Refuse("weight_prepacked is set; only 0 is implemented");
  if (const Value zero = matmul.Input(3); zero && zero.type() != DataType::kUint8 && zero.type() != DataType::kFloat32)
    return Refuse("the zero points are ", zero.type(), "; only uint8 and float32 are implemented");
  return CheckPackable(matmul, {1, 2, 3}, matmul.IntAttr("bits"));
}

BlockSource NBitWeights(Node matmul) {
  const size_t depth = matmul.IntAttr("K");
  const size_t bits = matmul.IntAttr("bits");
  const size_t block_size = matmul.IntAttr("block_size");
  const size_t blocks = DivideUp(depth, block_size);
  const Value zero_points = matmul.Input(3);
  const bool are_codes = zero_points && HoldsCodes(zero_points);
  return {.depth = depth,
          .columns = static_cast<size_t>(matmul.IntAttr("N")),
          .bits = bits,
          .block_size = block_size,
          .codes = {matmul.Input(1), blocks * block_size},
          .scales = {matmul.Input(2), blocks},
          .zero_points = {zero_points, are_codes ? PaddedToBytes(blocks, bits) : blocks},
          .default_zero_point = MiddleCode(bits)};
}

Status CheckBlockTable(Node gather) {
  const Value table = gather.Input(0);
  if (!HoldsCodes(table)) return Refuse("the table is ", table.type(), "; only integers are implemented");
  if (Status status = CheckPackable(gather, {0, 2, 3}, BitsOfTable(gather)); !status.ok()) return status;
  const int64_t gathered = gather.IntAttr("gather_axis");
  const int64_t quantized = gather.IntAttr("quantize_axis");
  if (table.rank() == 2 && (gathered == 0 || gathered == -2) && (quantized == 1 || quantized == -1)) return Ok();
  return Refuse("the table has shape ", table.dims(), ", gather_axis is ", gathered, " and quantize_axis is ",
                quantized, "; only rows of a matrix, with blocks along them, are implemented");
}

BlockSource BlockTable(Node gather) {
  const Value table = gather.Input(0);
  const bool is_bytes = table.type() == DataType::kUint8;
  const size_t bits = BitsOfTable(gather);
  const size_t depth = table.dim(1) * BitsOf(table.type()) / bits;
  const size_t block_size = BlockSizeWithin(gather, depth);
  const size_t blocks = DivideUp(depth, block_size);
  return {.depth = depth,
          .columns = static_cast<size_t>(table.dim(0)),
          .bits = bits,
          .block_size = block_size,
          .codes = {table, depth},
          .scales = {gather.Input(2), blocks},
          .zero_points = {gather.Input(3), is_bytes ? PaddedToBytes(blocks, bits) : blocks},
          .default_zero_point = is_bytes ? MiddleCode(bits) : ZeroOfType(table.type())};
}

bool DequantizesByBlocks(Node dequantize, bool is_transposed) {
  const Value codes = dequantize.Input(0);
  const int64_t size = dequantize.IntAttr("block_size", 0);
  if (size <= 0 || size % kStepCodes != 0 || !codes.is_constant() || !HoldsCodes(codes)) return false;
  const int64_t axis = is_transposed ? 1 : 0;
  const int64_t stated = dequantize.IntAttr("axis", 1);
  if (codes.rank() != 2 || codes.size() == 0 || (stated != axis && stated != axis - 2)) return false;
  Shape blocks = codes.dims().ToVector();
  blocks[axis] = (blocks[axis] - 1) / size + 1;
  const auto fits = [&](Value value, DataType type) {
    return value.is_constant() && value.type() == type && value.dims() == Dims(blocks);
  };
  return dequantize.Output(0).type() == DataType::kFloat32 && fits(dequantize.Input(1), DataType::kFloat32) &&
         (!dequantize.Input(2) || fits(dequantize.Input(2), codes.type()));
}

BlockSource DequantizedWeights(Node dequantize, bool is_transposed) {
  const auto operand = [&](size_t input) -> BlockOperand {
    const Value value = dequantize.Input(input);
    const size_t length = value ? value.dim(1) : 0;
    return {value, is_transposed ? length : 1, is_transposed ? 1 : length};
  };
  const Value codes = dequantize.Input(0);
  const size_t depth = codes.dim(is_transposed ? 1 : 0);
  return {.depth = depth,
          .columns = codes.size() / depth,
          .bits = BitsOf(codes.type()),
          .block_size = BlockSizeWithin(dequantize, depth),
          .codes = operand(0),
          .scales = operand(1),
          .zero_points = operand(2),
          .default_zero_point = ZeroOfType(codes.type())};
}

}  // namespace mortise::aicore
