// What the shape rules of ai.onnx.ml share. They run for each new shape, so none reads through an attribute: those of a
// forest may have millions of values. The kernels check the values, once.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "base/error.hpp"
#include "ops/op_def.hpp"

namespace mortise::host::ml {

// Those of encoders.cpp, which are part of PreprocessingOps.
OpDefs EncoderOps();

inline int64_t LengthOf(const Operator& op, std::string_view attribute) {
  const Tensor* values = op.Find(attribute);
  return values != nullptr ? static_cast<int64_t>(values->size()) : 0;
}

// The one of these attributes that has values.
inline const Tensor& OneOf(const Operator& op, std::initializer_list<std::string_view> names) {
  const auto has_values = [&](std::string_view name) { return LengthOf(op, name) > 0; };
  const auto count = std::ranges::count_if(names, has_values);
  if (count != 1) {
    const auto quoted = [](std::string_view name) { return StrCat("'", name, "'"); };
    Reject("it has ", count, " of the attributes ", Join(names, ", ", quoted), "; wanted one");
  }
  return *op.Find(*std::ranges::find_if(names, has_values));
}

// The first input is [rows, features], or [features] for one row.
inline int64_t RowCount(const Inference& node) {
  const Shape* x = node.ShapeOf(0);
  if (x == nullptr) return MORTISE_UNKNOWN;
  if (x->size() != 1 && x->size() != 2) Reject("X has rank ", x->size(), "; wanted 1 or 2");
  return x->size() == 1 ? 1 : x->front();
}

}  // namespace mortise::host::ml
