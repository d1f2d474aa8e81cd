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

std::map<std::string, NodeSupport> Engine::FindSupport(const Part& part, const std::string& data_path) const {
  const std::string model = part.Serialize();
  const MortisePart plain{sizeof plain, model.data(), model.size(), data_path.c_str()};
  std::map<std::string, NodeSupport> found;
  const auto add = [](void* context, const MortiseNodeSupport* node) {
    (*static_cast<decltype(found)*>(context))[node->output] = {node->is_supported != 0, node->is_work != 0,
                                                               node->refusals};
  };
  detail::Check(MortisePartSupport(host_.get(), &plain, detail::PlainOptions(options_).get(), add, &found));
  return found;
}

Session Engine::Open(const Part& part, const std::string& data_path) const {
  const std::string model = part.Serialize();
  const MortisePart plain{sizeof plain, model.data(), model.size(), data_path.c_str()};
  MortiseSession* session = nullptr;
  detail::Check(MortiseSessionCreateForPart(host_.get(), &plain, detail::PlainOptions(options_).get(), &session));
  return {host_, session};
}

}  // namespace mortise::ort
