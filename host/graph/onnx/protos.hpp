// ONNX's messages for types and values, to and from ours.
#pragma once

#include <optional>

#include "graph/graph.hpp"
#include "graph/onnx/namespace.hpp"

namespace mortise::host {

// Unknown for what Mortise has no values of: maps, and nested sequences.
ValueType FromProto(const onnx::TypeProto& proto);
onnx::TypeProto ToProto(const ValueType& type);

class ExternalData;
// Null for a model that does not come from a file.
using DataSource = ExternalData*;

// Moves the data out of the message where it can, so that weights are not held twice.
Tensor TakeTensor(onnx::TensorProto& proto, DataSource source);
Tensor TakeTensor(onnx::SparseTensorProto& proto, DataSource source);
onnx::TensorProto ToProto(const Tensor& tensor);

// Absent for graphs, types and lists of tensors, which no store receives.
std::optional<Attribute> FromProto(const onnx::AttributeProto& proto, DataSource source);
onnx::AttributeProto ToProto(const Attribute& attribute);

}  // namespace mortise::host
