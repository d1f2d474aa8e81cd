#include "base/error.hpp"
#include "base/files.hpp"
#include "frontend/onnx_file.hpp"
#include "frontend/tensor_file.hpp"
#include "tools/check/case.hpp"

namespace mortise::host {
namespace {

std::filesystem::path DataSetFolder(const std::filesystem::path& folder, size_t number) {
  return folder / StrCat("test_data_set_", number);
}

}  // namespace

Case LoadCase(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "model.onnx";
  Case test{folder.native(), WithContext([&] { return path.native(); }, [&] { return ReadFile(path); })};
  const Model model = WithContext([&] { return path.native(); }, [&] { return LoadOnnxBytes(test.model); });
  for (std::filesystem::path files; exists(files = DataSetFolder(folder, test.data.size()));) {
    auto& [inputs, expected] = test.data.emplace_back();
    for (const ValueId id : model.graph.inputs)
      inputs.push_back(LoadTensor(files / StrCat("input_", inputs.size(), ".pb"), model[id].declared));
    for (const ValueId id : model.graph.outputs) {
      const std::filesystem::path file = files / StrCat("output_", expected.size(), ".pb");
      if (expected.empty() && !exists(file)) break;
      expected.push_back(LoadTensor(file, model[id].declared));
    }
  }
  if (test.data.empty()) Reject(folder.native(), ": it has no test_data_set_0");
  return test;
}

void SaveCase(const Case& test, const std::filesystem::path& folder) {
  // An earlier failure of the same operator may have had more operands, or more data sets.
  for (size_t number = 0; remove_all(DataSetFolder(folder, number)) > 0;) ++number;
  for (size_t number = 0; number < test.data.size(); ++number) {
    const std::filesystem::path files = DataSetFolder(folder, number);
    create_directories(files);
    const auto& [inputs, expected] = test.data[number];
    for (size_t i = 0; i < inputs.size(); ++i) SaveTensor(files / StrCat("input_", i, ".pb"), inputs[i]);
    for (size_t i = 0; i < expected.size(); ++i) SaveTensor(files / StrCat("output_", i, ".pb"), expected[i]);
  }
  WithContext([&] { return folder.native(); }, [&] { WriteFile(folder / "model.onnx", {test.model}); });
}

}  // namespace mortise::host
