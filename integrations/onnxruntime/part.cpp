#include "part.hpp"

namespace mortise::ort {

void Fragment::Append(const Fragment& later) {
  graph.MergeFrom(later.graph);
  AddNeedsOf(later);
}

void Fragment::AddNeedsOf(const Fragment& inner) {
  constants.insert_range(inner.constants);
  opsets.insert_range(inner.opsets);
}

std::string Part::Serialize() const {
  onnx::ModelProto model;
  model.set_ir_version(onnx::IR_VERSION);
  for (const auto& [domain, version] : fragment.opsets) {
    onnx::OperatorSetIdProto& opset = *model.add_opset_import();
    opset.set_domain(domain);
    opset.set_version(version);
  }
  onnx::GraphProto& graph = *model.mutable_graph() = fragment.graph;
  for (const auto& [name, constant] : fragment.constants) *graph.add_initializer() = *constant;
  graph.mutable_input()->Assign(inputs.begin(), inputs.end());
  graph.mutable_output()->Assign(outputs.begin(), outputs.end());
  return model.SerializeAsString();
}

}  // namespace mortise::ort
