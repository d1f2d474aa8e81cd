// Tensors whose data lies in a file beside the model.
#pragma once

#include <filesystem>

#include "graph/onnx/namespace.hpp"
#include "graph/tensor.hpp"

namespace mortise::host {

// A model may come from anyone, so this refuses to read a file that does not belong to the one at `model`.
Tensor ReadExternalData(const onnx::TensorProto& proto, const ValueType& type, const std::filesystem::path& model);

}  // namespace mortise::host
