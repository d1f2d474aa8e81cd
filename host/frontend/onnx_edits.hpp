// Changes that a caller asks for in an ONNX model, which are made before it is imported.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "graph/onnx/namespace.hpp"
#include "graph/tensor.hpp"

namespace mortise::host {

using Initializers = std::map<std::string, Tensor>;

// runtime/options.hpp says what each means. A name that the model lacks is passed over, so that one set of options can
// serve several models.
struct OnnxEdits {
  std::vector<std::string> dim_sizes;
  std::vector<std::string> denoted_dim_sizes;
  std::vector<std::string> any_rank;
  size_t seed = 0;
  std::filesystem::path data_folder;
  Initializers initializers;  // They replace initializers and Constant nodes, whose data is then not read.

  // The name of one that is set, or null.
  const char* AnySet() const;
};

// All but data_folder, which is for whoever reads the data.
void ApplyEdits(const OnnxEdits& edits, onnx::ModelProto& model);

}  // namespace mortise::host
