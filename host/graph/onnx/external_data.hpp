// Tensors whose data lies in a file beside the model.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "base/held_file.hpp"
#include "graph/onnx/namespace.hpp"
#include "graph/tensor.hpp"

namespace mortise::host {

// A mapping costs nothing for weights that are never read, but is safe only from a file that nobody changes.
enum class DataAccess { kCopy, kMap };

// A model may come from anyone, so this refuses to read a file that does not belong to it. Each file is opened once and
// then held, so reading a tensor again gives the same bytes or an error. One thread at a time may use it.
class ExternalData {
 public:
  explicit ExternalData(std::filesystem::path model) : model_(std::move(model)) {}
  // Every location stands for this file, which the caller has chosen.
  ExternalData(const std::filesystem::path& only_file, DataAccess access);

  Tensor Read(const onnx::TensorProto& proto, const ValueType& type);
  // As in HeldFile.
  void CloseDescriptors();

 private:
  std::filesystem::path model_;            // Empty if there is only one file, which is then under the empty location.
  Buffer mapping_;                         // Of that one.
  std::map<std::string, HeldFile> files_;  // By their locations as the model has them.
};

}  // namespace mortise::host
