// Cases for Ascend operators, which the reference runs as their decompositions.
#include "base/guarded.hpp"
#include "base/words.hpp"
#include "frontend/onnx_file.hpp"
#include "frontend/single_op/single_op_model.hpp"
#include "ops/ascend/prototypes.hpp"
#include "tools/check/case.hpp"
#include "tools/random_inputs.hpp"

namespace mortise::host {
namespace {

Case CaseOfEntry(const SingleOpBuildParam& entry, const std::string& description) {
  const Log quiet(MORTISE_LOG_OFF, nullptr);
  Case test{description, SingleOpToOnnx(entry, quiet)};
  Model model = LoadOnnxBytes(test.model);
  DescribeSingleOpPorts(entry, model);
  const std::vector<Port> ports = PortsOf(model, model.graph.inputs);
  for (const uint64_t seed : {1, 2})
    FillRandomInputs(ports, seed, test.data.emplace_back(Tensors(ports.size())).inputs);
  return test;
}

SingleOpTensorDesc PlainTensor(DataType type, const Shape& shape) {
  return {.data_type = type, .format = kFormatNd, .shape = shape, .origin_format = kFormatNd, .origin_shape = shape};
}

// Other inputs than those of an element-wise operator are sizes or indices, for which random numbers will not do.
size_t InputCountOf(const ascend::Prototype& prototype) {
  const bool takes_like_tensors = prototype.padding == ascend::Padding::kMapped || prototype.op.ends_with("RmsNorm");
  return takes_like_tensors ? Words(prototype.inputs, ' ').size() : 1;
}

bool GivesBools(std::string_view op) {
  return op.ends_with("Equal") || op == "Greater" || op == "Less" || op.starts_with("Is");
}

}  // namespace

std::vector<Case> LoadSingleOpCases(const std::filesystem::path& file) {
  std::vector<Case> cases;
  for (const SingleOpBuildParam& entry : ParseSingleOpFile(file, Log(MORTISE_LOG_OFF, nullptr))) {
    cases.push_back(WithContext([&] { return file.native(); },
                                [&] { return CaseOfEntry(entry, StrCat(file.native(), ", ", Describe(entry))); }));
  }
  return cases;
}

std::optional<std::vector<Case>> GenerateAscendCases(const std::string& op_type) {
  const ascend::Prototype* prototype = ascend::FindPrototype({.op = op_type});
  if (prototype == nullptr) return std::nullopt;
  std::vector<Case> cases;
  const std::vector<DataType> numbers{DataType::kFloat32, DataType::kFloat16, DataType::kInt32};
  for (const DataType type : op_type.starts_with("Logical") ? std::vector{DataType::kBool} : numbers) {
    for (const Shape& shape :
         {Shape{3, 7}, Shape{}, Shape{67}, Shape{2, 0, 3}, Shape{2, 1, 3, 2, 5}, Shape{33, 1031}}) {
      const SingleOpTensorDesc tensor = PlainTensor(type, shape);
      SingleOpBuildParam entry{.op = op_type, .inputs = {InputCountOf(*prototype), tensor}, .outputs = {tensor}};
      if (GivesBools(op_type)) entry.outputs[0].data_type = DataType::kBool;
      for (const std::string_view port : {"condition", "mask"}) {
        const size_t index = ascend::InputIndex(entry, port);
        if (index < entry.inputs.size()) entry.inputs[index].data_type = DataType::kBool;
      }
      // Only operators that need no attribute and keep their input's shape pass for such an entry.
      const Status unsuited = Consume(
          Guarded([&] { cases.push_back(CaseOfEntry(entry, StrCat(op_type, " of ", ToString(tensor.type())))); }));
    }
  }
  return cases;
}

}  // namespace mortise::host
