#include "tools/compare/excerpt.hpp"

#include "ops/importer.hpp"
#include "ops/saved_operator.hpp"

namespace mortise::host {

std::string ExportExcerpt(const Model& source, const Excerpt& excerpt) {
  onnx::ModelProto model;
  static_cast<void>(model.ParseFromString(SaveLibrary(*excerpt.nodes[0]->op->onnx->library)));
  model.set_ir_version(onnx::IR_VERSION);
  onnx::GraphProto& graph = *model.mutable_graph();
  graph.set_name("excerpt");
  for (const Node* node : excerpt.nodes) {
    onnx::NodeProto& proto = *graph.add_node();
    static_cast<void>(proto.ParseFromString(SaveOperator(*node->op).node));
    proto.set_name(node->name);
  }
  for (const auto& [id, tensor] : excerpt.constants)
    (*graph.add_initializer() = ToProto(tensor)).set_name(source[id].name);
  for (const auto& [tensors, infos] :
       {std::pair(&excerpt.inputs, graph.mutable_input()), std::pair(&excerpt.outputs, graph.mutable_output())}) {
    for (const auto& [id, tensor] : *tensors) {
      onnx::ValueInfoProto& info = *infos->Add();
      info.set_name(source[id].name);
      *info.mutable_type() = ToProto(tensor.type);
    }
  }
  return model.SerializeAsString();
}

}  // namespace mortise::host
