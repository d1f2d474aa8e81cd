// The models that a store is tried on.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "graph/model_io.hpp"
#include "registry/store.hpp"

namespace mortise::host {

struct Case {
  std::string description;
  std::string model;  // Serialized ONNX.
  std::vector<Tensor> inputs;
  std::vector<Tensor> other_inputs;  // Of the same types, for runs at the same time. May be empty.
  std::vector<Tensor> expected;      // Empty until the reference has run.
};

// An operator as one version of its domain has it.
struct OpVersion {
  std::string domain;
  std::string type;
  int opset;
};

// The versions of an operator that the store lists, newest first. Those of a standard one start at opset 7.
std::vector<OpVersion> VersionsToTry(const Store& store, const std::string& domain, const std::string& type);

// The data types that its schema allows for it and that cases can be made in.
std::vector<DataType> TypesToTry(const OpVersion& op);

// One-node cases, the same on every call; or just the first. Some may turn out not to be valid.
std::vector<Case> GenerateCases(const OpVersion& op, DataType type, bool just_one);

// The same case with an operator of one input after its node, for stores that claim groups.
Case WithFollower(const Case& test, const std::string& op_type);

// For an operator of the domain "ascend". Nothing if it has no decomposition, and so no reference.
std::optional<std::vector<Case>> GenerateAscendCases(const std::string& op_type);
// A case for each entry of a single-op file, with random inputs.
std::vector<Case> LoadSingleOpCases(const std::filesystem::path& file);

// ONNX's test layout: model.onnx, and test_data_set_N/input_M.pb and output_M.pb. A case for each data set.
std::vector<Case> LoadCases(const std::filesystem::path& folder);
void SaveCase(const Case& test, const std::filesystem::path& folder);

}  // namespace mortise::host
