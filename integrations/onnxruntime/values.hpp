// ONNX Runtime's types and tensors, to and from ONNX's and ours.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common.hpp"

namespace mortise::ort {

// Without a type if ONNX Runtime does not know it, or it is one that cannot cross.
onnx::ValueInfoProto ToProto(Ort::ConstValueInfo value);

// A tensor where it lies. Its elements' numbers are ONNX's.
struct TensorView {
  // Throws if it is no dense tensor, or its type cannot cross.
  explicit TensorView(Ort::ConstValue value);

  Ort::ConstValue source;
  DataType type;
  Dims dims;
  std::string_view bytes;  // None for strings.

  std::vector<std::string> ReadStrings() const;
  // With its type and shape, but without its elements.
  onnx::TensorProto Header() const;
  onnx::TensorProto ToProto() const;
};

// A kernel's output, which is made by the first call. Throws if ONNX Runtime has another type for it.
Ort::UnownedValue OutputOf(Ort::KernelContext context, size_t position, DataType type, Dims dims);

// `target` has the type and shape of `result`. Nothing is copied if they are the same memory.
void CopyResult(const Tensor& result, Ort::UnownedValue target);

}  // namespace mortise::ort
