#include "base/error.hpp"
#include "base/files.hpp"
#include "frontend/onnx_file.hpp"
#include "frontend/tensor_file.hpp"
#include "tools/check/cases.hpp"

namespace mortise::host {

std::vector<Case> LoadCases(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "model.onnx";
  const std::string bytes = WithContext([&] { return path.native(); }, [&] { return ReadFile(path); });
  const Model model = WithContext([&] { return path.native(); }, [&] { return LoadOnnxBytes(bytes); });
  std::vector<Case> cases;
  for (std::filesystem::path data; exists(data = folder / StrCat("test_data_set_", cases.size()));) {
    Case& test = cases.emplace_back(data.native(), bytes);
    for (const ValueId id : model.graph.inputs) {
      test.inputs.push_back(LoadTensor(data / StrCat("input_", test.inputs.size(), ".pb"), model[id].declared));
    }
    for (const ValueId id : model.graph.outputs) {
      const std::filesystem::path file = data / StrCat("output_", test.expected.size(), ".pb");
      // Without any, the reference gives the expected values.
      if (test.expected.empty() && !exists(file)) break;
      test.expected.push_back(LoadTensor(file, model[id].declared));
    }
    // A second data set of the same shapes gives concurrent runs something to mix up.
    const auto same_type = [](const Tensor& a, const Tensor& b) { return a.type == b.type; };
    if (cases.size() > 1 && std::ranges::equal(cases[0].inputs, test.inputs, same_type))
      cases[0].other_inputs = test.inputs;
  }
  if (cases.empty()) Reject(folder.native(), ": it has no test_data_set_0");
  return cases;
}

void SaveCase(const Case& test, const std::filesystem::path& folder) {
  const auto save_all = [&](const std::vector<Tensor>& tensors, int data_set, const char* role) {
    const std::filesystem::path data = folder / StrCat("test_data_set_", data_set);
    create_directories(data);
    for (size_t i = 0; i < tensors.size(); ++i) SaveTensor(data / StrCat(role, i, ".pb"), tensors[i]);
  };
  // An earlier failure of the same operator may have had more operands.
  for (const char* data : {"test_data_set_0", "test_data_set_1"}) remove_all(folder / data);
  save_all(test.inputs, 0, "input_");
  save_all(test.expected, 0, "output_");
  if (!test.other_inputs.empty()) save_all(test.other_inputs, 1, "input_");
  WithContext([&] { return folder.native(); }, [&] { WriteFile(folder / "model.onnx", {test.model}); });
}

}  // namespace mortise::host
