// Schemas in libonnx's terms, for its own operators and for those that we define.
#pragma once

#include <onnx/defs/schema.h>

#include <string>

#include "graph/onnx/namespace.hpp"
#include "mortise/data_type.hpp"

namespace mortise::host {

struct OpDef;

// As FindOpDef, except that an operator has its early form at an opset from before ONNX took it in.
const OpDef* FindOpDefAt(const std::string& domain, const std::string& type, int opset);

// The version of the operator that `opset` has, or null. Schemas live as long as the process.
const onnx::OpSchema* FindSchema(const std::string& domain, const std::string& type, int opset);

// How schemas name tensors of a type, as in "tensor(float)".
std::string SchemaTypeName(DataType type);

}  // namespace mortise::host
