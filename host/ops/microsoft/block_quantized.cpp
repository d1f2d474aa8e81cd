// Products with weights that are quantised in blocks: MatMulNBits and MatMulBnb4.
#include <algorithm>
#include <array>

#include "ops/domains.hpp"
#include "ops/microsoft/packed_codes.hpp"

namespace mortise::host::microsoft {
namespace {

// The compiler folds no result over 64 MiB, and larger weights would be dequantised again in every run. So constant
// ones are multiplied in bands of columns. `band(first, count)` makes one, from `column_size` floats for each column.
template <class Band>
Wire MultiplyInBands(const Wire& a, int64_t columns, int64_t column_size, bool is_constant, const Band& band) {
  constexpr int64_t kMostFloats = 16 << 20;
  const int64_t width = is_constant ? std::max<int64_t>(kMostFloats / column_size, 1) : columns;
  Wires products;
  for (int64_t first = 0; first < columns; first += width)
    products.push_back(Op("MatMul", {a, band(first, std::min(width, columns - first))}));
  return ConcatAlong(-1, products);
}

void RequireDepth(const Wire& a, int64_t depth) {
  const int64_t found = KnownExtentOf(a, -1);
  if (found >= 0 && found != depth) Reject("A has ", found, " columns; wanted ", depth);
}

// MatMulNBits' weights, which are stored by columns, and padded to whole blocks.
class NBitWeights {
 public:
  NBitWeights(const Operator& op, const Wires& inputs)
      : depth(RequireCount(op, "K")),
        columns(RequireCount(op, "N")),
        bits_(RequireCount(op, "bits")),
        block_(RequireCount(op, "block_size")),
        blocks_(BlockCount(depth, block_)),
        packed_(inputs[1]),
        scales_(inputs[2]),
        zero_points_(OperandAt(inputs, 3)) {
    if (bits_ > 8) Reject("bits is ", bits_, "; wanted at most 8");
    RequireMultiple(block_, "block_size", 8);
    RequireDepth(inputs[0], depth);
    CheckedElementCount(Shape{columns, padded_depth()});
    if (op.Int("weight_prepacked", 0) == 0) RequireElementCount(packed_, "B", columns * column_bytes());
    RequireElementCount(scales_, "scales", columns * blocks_);
    RequireElementCount(zero_points_, "zero_points",
                        columns * (has_float_zero_points() ? blocks_ : zero_point_bytes()));
    RequireShape(OperandAt(inputs, 5), "bias", {columns});
  }

  int64_t padded_depth() const { return blocks_ * block_; }

  // [K, count]. With whole zero points this is the form that quantisers write for the standard.
  Wire Dequantize(int64_t first, int64_t count) const {
    const auto per_column = [&](const Wire& x, int64_t length) {
      return SliceAlong(ReshapeTo(x, {columns, length}), 0, first, first + count);
    };
    const auto transposed = [](const Wire& x) { return PermuteAxes(x, {1, 0}); };
    const Wire codes = transposed(packed_.constant ? RetypedColumns(first, count)
                                                   : UnpackCodes(per_column(packed_, column_bytes()), bits_));
    const Wire scales = transposed(per_column(scales_, blocks_));
    if (has_float_zero_points()) {
      const Wire zero_points = CastTo(transposed(per_column(zero_points_, blocks_)), scales.data_type());
      const Wire blocks = ReshapeTo(CastTo(codes, scales.data_type()), {blocks_, block_, count});
      const Wire weights = Op("Mul", {Op("Sub", {blocks, InsertAxes(zero_points, {1})}), InsertAxes(scales, {1})});
      return SliceAlong(ReshapeTo(weights, {padded_depth(), count}), 0, 0, depth);
    }
    Wires operands{codes, scales};
    if (zero_points_) {
      const Wire unpacked = UnpackCodes(per_column(zero_points_, zero_point_bytes()), bits_);
      operands.push_back(CastTo(transposed(SliceAlong(unpacked, 1, 0, blocks_)), codes.data_type()));
    } else if (!packed_.constant) {
      operands.push_back(ExpandTo(ScalarLike(codes, 1 << (bits_ - 1)), {blocks_, count}));
    }
    return SliceAlong(Op("DequantizeLinear", operands, {IntAttr("axis", 0), IntAttr("block_size", block_)}), 0, 0,
                      depth);
  }

  const int64_t depth;
  const int64_t columns;

 private:
  bool has_float_zero_points() const { return zero_points_ && zero_points_.data_type() != DataType::kUint8; }
  int64_t column_bytes() const { return padded_depth() * bits_ / 8; }
  int64_t zero_point_bytes() const { return BlockCount(blocks_ * bits_, 8); }

  // The standard packs its small integers in the same order, so the bytes need only another type. The default zero
  // point is the middle of the range. Flipping each code's top bit subtracts that, and leaves a signed integer.
  Wire RetypedColumns(int64_t first, int64_t count) const {
    using enum DataType;
    constexpr int kTwoBitOpset = 25;
    std::string bytes(packed_.constant->bytes().substr(first * column_bytes(), count * column_bytes()));
    DataType type = bits_ == 2 ? kUint2 : bits_ == 4 ? kUint4 : kUint8;
    if (!zero_points_) {
      const uint8_t top_bits = bits_ == 2 ? 0xAA : bits_ == 4 ? 0x88 : 0x80;
      for (char& byte : bytes) byte = static_cast<char>(byte ^ top_bits);
      type = bits_ == 2 ? kInt2 : bits_ == 4 ? kInt4 : kInt8;
    }
    if (bits_ == 2) packed_.body->RequireOpset(kTwoBitOpset);
    return ConstantBeside(packed_, Tensor::FromBytes({type, Shape{count, padded_depth()}}, std::move(bytes)));
  }

  int64_t bits_;
  int64_t block_;
  int64_t blocks_;
  Wire packed_;
  Wire scales_;
  Wire zero_points_;
};

// accuracy_level permits rounding A. It does not ask for that, so at every level the parts give the exact product.
Wires MatMulNBits(const Operator& op, const Wires& inputs) {
  RefuseOtherBits(op);
  RefuseOperand(OperandAt(inputs, 4), "g_idx");
  RefuseUnlessZero(op, "weight_prepacked");
  const NBitWeights weights(op, inputs);
  const Wire product =
      MultiplyInBands(inputs[0], weights.columns, weights.padded_depth(), inputs[1].constant.has_value(),
                      [&](int64_t first, int64_t count) { return weights.Dequantize(first, count); });
  return {SumOfPresent(product, OperandAt(inputs, 5))};
}

void InferMatMulNBits(Inference& node) {
  constexpr size_t kInputs = 6;
  const NBitWeights weights(node.op(), OperandTypes(node, kInputs));
  LikeFirstInput(node);
  if (node.outputs[0].shape) node.outputs[0].shape->back() = weights.columns;
}

// For each byte, the two weights that it stands for before scaling. bitsandbytes puts the first in the high bits.
Tensor Bnb4Pairs(int64_t quant_type) {
  constexpr std::array kFloat4{0.0F, 1.0F / 192, 2.0F / 3, 1.0F, 1.0F / 3, 0.5F, 1.0F / 6, 0.25F};
  // Quantiles of the normal distribution, from the appendix of the QLoRA paper (arXiv 2305.14314).
  constexpr std::array kNormalFloat4{-1.0F,        -0.6961928F, -0.52507305F, -0.3949175F, -0.28444138F, -0.18477343F,
                                     -0.09105004F, 0.0F,        0.0795803F,   0.1609302F,  0.2461123F,   0.33791524F,
                                     0.44070983F,  0.562617F,   0.72295684F,  1.0F};
  if (quant_type != 0 && quant_type != 1) Reject("quant_type is ", quant_type, "; wanted 0 for FP4 or 1 for NF4");
  std::vector<float> pairs;
  for (size_t byte = 0; byte < 256; ++byte) {
    for (const size_t code : {byte / 16, byte % 16})
      pairs.push_back(quant_type == 1 ? kNormalFloat4[code] : code < 8 ? kFloat4[code] : -kFloat4[code - 8]);
  }
  return Tensor::Of<float>(DataType::kFloat32, {256, 2}, pairs);
}

// The blocks run through all of the [N, K] weights, across the ends of rows.
Wires MatMulBnb4(const Operator& op, const Wires& inputs) {
  const Wire& a = inputs[0];
  const int64_t depth = RequireCount(op, "K");
  const int64_t rows = RequireCount(op, "N");
  const int64_t block = RequireCount(op, "block_size");
  const int64_t block_bytes = RequireMultiple(block, "block_size", 2);
  constexpr int64_t kLargestBlock = 4096;  // That of bitsandbytes.
  if (block > kLargestBlock)
    Throw(Code::kUnsupported, "block_size is ", block, "; at most ", kLargestBlock, " is implemented");
  const int64_t blocks = BlockCount(rows * depth, block);
  const int64_t byte_count = BlockCount(rows * depth, 2);
  const bool transposes = op.Int("transB", 1) != 0;
  RequireDepth(a, transposes ? depth : rows);
  RequireElementCount(inputs[1], "B", byte_count);
  RequireElementCount(inputs[2], "absmax", blocks);

  const Wire pairs = ConstantBeside(a, Bnb4Pairs(op.Int("quant_type", 0)));
  const Wire padded =
      Op("Pad", {ReshapeTo(inputs[1], {byte_count}), ExtentList({0, blocks * block_bytes - byte_count})});
  const Wire scales = CastTo(ReshapeTo(inputs[2], {blocks, 1}), DataType::kFloat32);
  const auto dequantize = [&](int64_t first, int64_t count) {
    const int64_t start = first * depth / block;
    const int64_t end = BlockCount((first + count) * depth, block);
    const Wire bytes = CastTo(SliceAlong(padded, 0, start * block_bytes, end * block_bytes), DataType::kInt32);
    const Wire levels = ReshapeTo(GatherAlong(pairs, 0, bytes), {end - start, block});
    const Wire weights = ReshapeTo(Op("Mul", {levels, SliceAlong(scales, 0, start, end)}), {(end - start) * block});
    const int64_t offset = first * depth - start * block;
    return CastTo(ReshapeTo(SliceAlong(weights, 0, offset, offset + count * depth), {count, depth}), a.data_type());
  };
  if (!transposes) return {Op("MatMul", {a, dequantize(0, rows)})};
  const auto band = [&](int64_t first, int64_t count) { return PermuteAxes(dequantize(first, count), {1, 0}); };
  return {MultiplyInBands(a, rows, depth + 2 * block, inputs[1].constant.has_value(), band)};
}

WorkPerElement DepthWork(const OperandSizes& sizes) { return {.products = sizes.Dim(0, -1)}; }

Def& AsBlockProduct(Def&& def) {  // NOLINT(cppcoreguidelines-rvalue-reference-param-not-moved): it is extended.
  return def.Types("T1", ModelFloats())
      .Types("T2", {DataType::kUint8})
      .Required("K", MORTISE_ATTRIBUTE_INT)
      .Required("N", MORTISE_ATTRIBUTE_INT)
      .Required("block_size", MORTISE_ATTRIBUTE_INT)
      .Work(DepthWork);
}

OpDefs BlockQuantizedOps() {
  using enum DataType;
  return {
      GatherBlockQuantizedOp(),
      AsBlockProduct(Def("MatMulBnb4"))
          .Ports("A:T1 B:T2 absmax:T1", "Y:T1")
          .Required("quant_type", MORTISE_ATTRIBUTE_INT)
          .Default(IntAttr("training_mode", 0))
          .Default(IntAttr("transB", 1))
          .Decompose(MatMulBnb4)
          .Cases({{"K=32, N=5, block_size=16, quant_type=1 | T[3,32] cu8[80]<256 cT[10]+",
                   "K=21, N=5, block_size=16, quant_type=0 | T[2,3,21] cu8[53]<256 cT[7]+"}}),
      AsBlockProduct(Def("MatMulNBits"))
          .Ports("A:T1 B:T2 scales:T1 zero_points?:T3 g_idx?:T4 bias?:T1", "Y:T1")
          .Types("T3", {kUint8, kFloat16, kFloat32, kBFloat16})
          .Types("T4", {kInt32})
          .Default(IntAttr("accuracy_level", 0))
          .Default(IntAttr("bits", 4))
          .Default(IntAttr("weight_prepacked", 0))
          .Infer(InferMatMulNBits)
          .Decompose(MatMulNBits)
          .Cases(
              {{"K=64, N=5, block_size=32, accuracy_level=0 | T[3,64] cu8[5,2,16]<256 cT[5,2]+",
                "K=40, N=5, block_size=16, accuracy_level=0 | T[2,1,40] cu8[5,3,8]<256 cT[5,3]+ cu8[5,2]<256 _ cT[5]",
                "K=96, N=19, block_size=32, accuracy_level=4 | T[5,96] cu8[19,3,16]<256 cT[19,3]+",
                "K=32, N=5, block_size=16 | T[3,32] cu8[5,2,8]<256 cT[10]+ cT[10]+",
                "K=32, N=5, block_size=32, bits=2 | T[3,32] cu8[5,1,8]<256 cT[5,1]+",
                "K=16, N=5, block_size=16, bits=8 | T[1,16] cu8[5,1,16]<256 cT[5,1]+ cu8[5,1]<256",
                "K=256, N=67, block_size=128 | T[33,256] cu8[67,2,64]<256 cT[67,2]+"}}),
  };
}

}  // namespace
}  // namespace mortise::host::microsoft

namespace mortise::host {

OpDefs MicrosoftBlockQuantizedOps() { return microsoft::BlockQuantizedOps(); }

}  // namespace mortise::host
