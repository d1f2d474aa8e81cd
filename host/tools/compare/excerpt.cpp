#include "tools/compare/excerpt.hpp"

#include <algorithm>

#include "compiler/fold.hpp"
#include "ops/importer.hpp"
#include "ops/saved_operator.hpp"

namespace mortise::host {

std::optional<Excerpt> CutExcerpt(const Model& source, const Model& placed, std::span<const Node* const> nodes,
                                  const std::set<ValueId>& outputs, const std::map<ValueId, Tensor>& values) {
  Excerpt excerpt{{nodes.begin(), nodes.end()}};
  std::set<ValueId> made;
  bool is_whole =
      !outputs.empty() && std::ranges::all_of(nodes, [](const Node* node) { return IsDeterministic(*node); });
  const auto take = [&](ValueId id, std::map<ValueId, Tensor>& into) {
    const std::optional<Tensor>& weight = source[id].constant;
    if (weight || values.contains(id)) into[id] = weight ? *weight : values.at(id);
    is_whole = is_whole && into.contains(id);
  };
  for (const Node* node : nodes) {
    node->ForEachRead([&](ValueId id) {
      const bool is_constant = placed[id].constant && placed[id].type.kind == 0;
      if (!made.contains(id)) take(id, is_constant ? excerpt.constants : excerpt.inputs);
    });
    made.insert(node->outputs.begin(), node->outputs.end());
  }
  for (const ValueId id : outputs) take(id, excerpt.outputs);
  return is_whole ? std::optional(std::move(excerpt)) : std::nullopt;
}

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
