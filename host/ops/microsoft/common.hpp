// What ONNX Runtime's operators on floats share.
#pragma once

#include "base/error.hpp"
#include "ops/op_def.hpp"
#include "ops/operands.hpp"
#include "ops/wires.hpp"

namespace mortise::host::microsoft {

inline constexpr int64_t kAny = MORTISE_UNKNOWN;
// RMSNormalization and RotaryEmbedding came with it.
inline constexpr int kLanguageModelOpset = 23;

inline std::vector<DataType> ModelFloats() { return {DataType::kFloat32, DataType::kFloat16, DataType::kBFloat16}; }
inline std::vector<DataType> SingleOrHalf() { return {DataType::kFloat32, DataType::kFloat16}; }
inline std::vector<DataType> AllFloats() {
  return {DataType::kFloat32, DataType::kFloat16, DataType::kBFloat16, DataType::kFloat64};
}

inline bool IsSet(const Operator& op, std::string_view attribute) { return op.Int(attribute, 0) == 1; }

inline Wire RmsNormalize(const Wire& x, const Wire& scale, float epsilon) {
  x.body->RequireOpset(kLanguageModelOpset);
  return Op("RMSNormalization", {x, scale}, {FloatAttr("epsilon", epsilon)});
}

// How many tokens of each sequence the mask marks with 1, or zeros if there is no mask.
inline Wire CountMarkedTokens(const Wire& ids, const Wire& mask) {
  if (!mask) return ExpandTo(ScalarLike(ids, 0), {ExtentOf(ids, 0)});
  const Wire marks = CastTo(Op("Equal", {mask, ScalarLike(mask, 1)}), DataType::kInt32);
  return Op("ReduceSum", {marks, ExtentList({1})}, {IntAttr("keepdims", 0)});
}

// The parts of the families that take several files.
OpDef GatherBlockQuantizedOp();
OpDef GroupQueryAttentionOp();
OpDef RotaryEmbeddingOp();
OpDefs MultiHeadAttentionOps();

}  // namespace mortise::host::microsoft
