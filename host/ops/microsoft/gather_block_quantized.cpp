// GatherBlockQuantized. Only the slices that are asked for are dequantised.
#include <algorithm>

#include "ops/microsoft/packed_codes.hpp"

namespace mortise::host::microsoft {
namespace {

bool HoldsIntegers(DataType type) {
  return type == DataType::kUint8 || type == DataType::kInt4 || type == DataType::kUint4;
}

// What each code of a type stands for.
Wire LevelsOf(const Wire& table) {
  const int bits = static_cast<int>(BitsOf(table.data_type()));
  std::string codes;
  for (int code = 0; code < 1 << bits; code += 8 / bits)
    codes += static_cast<char>(bits == 8 ? code : code | (code + 1) << 4);
  const Wire all = ConstantBeside(table, Tensor::FromBytes({table.data_type(), Shape{1 << bits}}, std::move(codes)));
  return CastTo(all, DataType::kFloat32);
}

// The slices of a quantised table, as float32. The standard's Gather takes neither 4-bit nor float8 types, so a
// constant table of those is read as bytes, if its slices start at whole ones.
Wire GatherCodes(const Wire& table, int64_t axis, const Wire& indices, int64_t bits) {
  using enum DataType;
  if (table.data_type() == kUint8) return CastTo(UnpackCodes(GatherAlong(table, axis, indices), bits), kFloat32);
  Shape shape = *table.type.shape;
  const int64_t per_byte = 8 / bits;
  const bool cuts_bytes = per_byte > 1 && (axis + 1 == std::ssize(shape) || shape.back() % per_byte != 0);
  if (!table.constant || cuts_bytes) {
    const Wire widened = CastTo(table, HoldsIntegers(table.data_type()) ? kInt8 : kFloat32);
    return CastTo(GatherAlong(widened, axis, indices), kFloat32);
  }
  shape.back() /= per_byte;
  const Wire bytes = ConstantBeside(table, {{kUint8, shape}, table.constant->data, table.constant->byte_size});
  return GatherAlong(LevelsOf(table), 0, CastTo(UnpackCodes(GatherAlong(bytes, axis, indices), bits), kInt32));
}

// The table, and how it is divided into blocks.
struct BlockTable {
  BlockTable(const Operator& op, const Wires& inputs)
      : data(inputs[0]), scales(inputs[2]), zero_points(OperandAt(inputs, 3)) {
    const std::optional<Shape>& known = data.type.shape ? data.type.shape : scales.type.shape;
    rank = known ? std::ssize(*known) : 2;
    for (Wire* operand : {&data, &scales, &zero_points}) *operand = AssumeRank(*operand, rank);
    gather_axis = AxisNamed(op, "gather_axis");
    quantize_axis = AxisNamed(op, "quantize_axis");
    const bool is_bytes = data.data_type() == DataType::kUint8;
    if (is_bytes) RefuseOtherBits(op);
    bits = is_bytes ? op.Int("bits", 0) : static_cast<int64_t>(BitsOf(data.data_type()));
    per_element = is_bytes ? 8 / bits : 1;
    is_float = !HoldsIntegers(data.data_type());
    // With 0, all of the axis is one block.
    block = is_float && op.Int("block_size", 0) == 0 ? kMaxTensorBytes * 8 : RequireCount(op, "block_size");
    if (is_float && zero_points) Reject("data is ", data.data_type(), ", which has no zero points");
    if (per_element > 1 && (gather_axis == rank - 1 || quantize_axis != rank - 1))
      Throw(Code::kUnsupported, "packed uint8 data is implemented only if its last axis is quantised and not gathered");
    CheckParameters();
  }

  int64_t AxisNamed(const Operator& op, const char* name) const {
    const int64_t axis = op.Int(name, 0);
    if (axis < -rank || axis >= rank) Reject(name, " is ", axis, "; wanted ", -rank, " to ", rank - 1);
    return axis < 0 ? axis + rank : axis;
  }

  void CheckParameters() const {
    Shape wanted = *data.type.shape;
    int64_t& blocks = wanted[quantize_axis];
    if (blocks >= 0) blocks = BlockCount(blocks * per_element, block);
    for (int64_t axis = 0; is_float && scales.has_rank(rank) && axis < rank; ++axis) {
      if (axis != quantize_axis && KnownExtentOf(scales, axis) == 1) wanted[axis] = 1;
    }
    RequireShape(scales, "scales", wanted);
    if (blocks >= 0) blocks = BlockCount(blocks, per_element);
    RequireShape(zero_points, "zero_points", wanted);
  }

  Extent Length(int64_t axis) const { return ExtentOf(data, axis) * (axis == rank - 1 ? per_element : 1); }

  Wire data, scales, zero_points;
  int64_t rank, gather_axis, quantize_axis, bits, block;
  int64_t per_element;  // The codes in one element of `data`.
  bool is_float;
};

// `indices` is a vector, and all of them are in range.
Wire DequantizeSlices(const BlockTable& table, const Wire& indices) {
  const int64_t axis = table.gather_axis;
  const Wire block = Extent(table.block).wire();
  const bool gathers_blocks = axis == table.quantize_axis;
  const Wire slices = gathers_blocks ? Op("Div", {indices, block}) : indices;
  const Wire block_of = Op("Div", {CountUpBeside(indices, table.Length(table.quantize_axis)), block});
  const auto spread = [&](const Wire& x) { return gathers_blocks ? x : GatherAlong(x, table.quantize_axis, block_of); };

  Wire values = GatherCodes(table.data, axis, indices, table.bits);
  if (table.zero_points) {
    values = Op("Sub", {values, spread(GatherCodes(table.zero_points, axis, slices, table.bits))});
  } else if (table.data.data_type() == DataType::kUint8) {
    values = Op("Sub", {values, ScalarLike(values, 1 << (table.bits - 1))});
  }
  // All slices of float data may share their scales.
  const Wire own = table.is_float ? Op("Min", {slices, (ExtentOf(table.scales, axis) - 1).wire()}) : slices;
  const Wire scales = CastTo(GatherAlong(table.scales, axis, own), DataType::kFloat32);
  return CastTo(Op("Mul", {values, spread(scales)}), table.scales.data_type());
}

// The sizes are listed one by one where the rank is known, so that those which are known stay so.
Wire ShapeAsIndices(const Wire& slices, const Wire& indices, const BlockTable& table) {
  Extents dims;
  for (int64_t axis = 0; axis < table.gather_axis; ++axis) dims.push_back(table.Length(axis));
  Extents after;
  for (int64_t axis = table.gather_axis + 1; axis < table.rank; ++axis) after.push_back(table.Length(axis));
  if (!indices.type.shape) {
    const Wire list = ConcatAlong(0, {ExtentList(dims), Op("Shape", {indices}), ExtentList(after)});
    return Op("Reshape", {slices, list}, {IntAttr("allowzero", 1)});
  }
  for (int64_t axis = 0; axis < std::ssize(*indices.type.shape); ++axis) dims.push_back(ExtentOf(indices, axis));
  dims.append_range(after);
  return ReshapeTo(slices, dims);
}

Wires GatherBlockQuantized(const Operator& op, const Wires& inputs) {
  constexpr int kFloat4Opset = 23;
  if (inputs[0].data_type() == DataType::kFloat4E2M1) inputs[0].body->RequireOpset(kFloat4Opset);
  const BlockTable table(op, inputs);
  const Extent length = table.Length(table.gather_axis);
  const Wire given = CastTo(Op("Reshape", {inputs[1], ExtentList({-1})}), DataType::kInt64);
  const Wire is_valid =
      Op("And", {Op("GreaterOrEqual", {given, (0 - length).wire()}), Op("Less", {given, length.wire()})});
  const Wire slices = DequantizeSlices(table, Op("Mod", {given, MaxExtent(length, 1).wire()}));

  // An index out of range gives zeros.
  Extents along_axis(table.rank - table.gather_axis, 1);
  along_axis[0] = ExtentOf(given, 0);
  const Wire result = Op("Where", {ReshapeTo(is_valid, along_axis), slices, ScalarLike(slices, 0)});

  return {ShapeAsIndices(result, inputs[1], table)};
}

}  // namespace

OpDef GatherBlockQuantizedOp() {
  using enum DataType;
  return Def("GatherBlockQuantized")
      .Ports("data:T1 indices:Tind scales:T2 zero_points?:T1", "output:T2")
      .Types("T1", {kInt4, kUint4, kUint8, kFloat8E4M3FN, kFloat8E4M3FNUZ, kFloat8E5M2, kFloat8E5M2FNUZ, kFloat4E2M1})
      .Types("T2", ModelFloats())
      .Types("Tind", {kInt32, kInt64})
      .Default(IntAttr("bits", 4))
      .Default(IntAttr("block_size", 128))
      .Default(IntAttr("gather_axis", 0))
      .Default(IntAttr("quantize_axis", 1))
      .Decompose(GatherBlockQuantized)
      .Cases({{"block_size=16, gather_axis=0, quantize_axis=1 | cu8[9,16]<256 i64[2,3]<9 cT[9,2]+",
               "block_size=16, gather_axis=0, quantize_axis=1 | cu8[9,24]<256 i32[5]<9 cT[9,3]+ cu8[9,2]<256",
               "block_size=16, bits=8 | cu8[9,32]<256 i64[5]<9 cT[9,2]+ cu8[9,2]<256"}});
}

}  // namespace mortise::host::microsoft
