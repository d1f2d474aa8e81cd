// ONNX's messages for types and values, to and from ours.
#pragma once

#include <filesystem>
#include <optional>

#include "graph/graph.hpp"
#include "graph/onnx/namespace.hpp"

namespace mortise::host {

// Unknown for what Mortise has no values of: maps, and nested sequences.
ValueType FromProto(const onnx::TypeProto& proto);
onnx::TypeProto ToProto(const ValueType& type);

// The model file that external data lies beside. Absent if there is none.
using DataSource = std::optional<std::filesystem::path>;

// Moves the data out of the message where it can, so that weights are not held twice.
Tensor TakeTensor(onnx::TensorProto& proto, const DataSource& source);
Tensor TakeTensor(onnx::SparseTensorProto& proto, const DataSource& source);
onnx::TensorProto ToProto(const Tensor& tensor);

// Absent for graphs, types and lists of tensors, which no store receives.
std::optional<Attribute> FromProto(const onnx::AttributeProto& proto, const DataSource& source);

}  // namespace mortise::host
