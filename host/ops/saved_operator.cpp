#include "ops/saved_operator.hpp"

#include "base/error.hpp"
#include "ops/importer.hpp"

namespace mortise::host {

SavedOperator SaveOperator(const Operator& op) {
  const OnnxDefinition& definition = *op.onnx;
  onnx::NodeProto node = definition.proto;
  // Exporters put stack traces here, with the paths of their machine.
  node.clear_doc_string();
  node.clear_metadata_props();
  std::ranges::sort(*node.mutable_attribute(), {},
                    [](const onnx::AttributeProto& attribute) -> const std::string& { return attribute.name(); });
  return {node.SerializeAsString(),
          definition.opset,
          {definition.outer_names.begin(), definition.outer_names.end()},
          definition.library};
}

std::shared_ptr<const Operator> RestoreOperator(const SavedOperator& saved) {
  OnnxDefinition definition{.opset = saved.opset,
                            .library = saved.library,
                            .outer_names = {saved.outer_names.begin(), saved.outer_names.end()}};
  if (!definition.proto.ParseFromString(saved.node)) Reject("a node in it cannot be read");
  return MakeOperator(std::move(definition));
}

std::string SaveLibrary(const OnnxLibrary& library) {
  onnx::ModelProto proto;
  for (const auto& [domain, version] : library.opsets()) {
    onnx::OperatorSetIdProto& import = *proto.add_opset_import();
    import.set_domain(domain);
    import.set_version(version);
  }
  *proto.mutable_functions() = library.functions();
  return proto.SerializeAsString();
}

std::shared_ptr<const OnnxLibrary> RestoreLibrary(const std::string& bytes) {
  onnx::ModelProto proto;
  if (!proto.ParseFromString(bytes)) Reject("its functions cannot be read");
  return std::make_shared<const OnnxLibrary>(ReadOpsets(proto.opset_import()), std::move(*proto.mutable_functions()));
}

}  // namespace mortise::host
