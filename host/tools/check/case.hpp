// A model that a store is tried on.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "graph/tensor.hpp"

namespace mortise::host {

using Tensors = std::vector<Tensor>;

struct DataSet {
  Tensors inputs;
  Tensors expected;  // If it is empty, the reference gives them.
};

struct Case {
  std::string description;
  std::string model;          // Serialized ONNX.
  std::vector<DataSet> data;  // One session runs them, in this order.
  // The names of the nodes that it is about: one, or those that should form a group. With none, any node counts.
  std::vector<std::string> subjects;
};

// For an operator of the domain "ascend". Nothing if it has no decomposition, and so no reference.
std::optional<std::vector<Case>> GenerateAscendCases(const std::string& op_type);
// A case for each entry of a single-op file, with random inputs.
std::vector<Case> LoadSingleOpCases(const std::filesystem::path& file);

// ONNX's test layout: model.onnx, and test_data_set_N/input_M.pb and output_M.pb.
Case LoadCase(const std::filesystem::path& folder);
void SaveCase(const Case& test, const std::filesystem::path& folder);

}  // namespace mortise::host
