#include <algorithm>

#include "graph/narrow.hpp"
#include "ops/saved_operator.hpp"
#include "runtime/file/messages.hpp"

namespace mortise::host {
namespace {

using NodeMessages = google::protobuf::RepeatedPtrField<proto::NodeDef>;

class ModelSaver {
 public:
  ModelSaver(const std::vector<StoreId>& stores, proto::ModelDef& message) : stores_(stores), message_(message) {}

  void Save(const Graph& graph, proto::GraphDef& message) {
    Save(graph.nodes, *message.mutable_nodes());
    message.mutable_inputs()->Assign(graph.inputs.begin(), graph.inputs.end());
    message.mutable_outputs()->Assign(graph.outputs.begin(), graph.outputs.end());
  }

 private:
  void Save(const std::vector<Node>& nodes, NodeMessages& messages) {
    for (const Node& node : nodes) {
      proto::NodeDef& message = *messages.Add();
      message.set_name(node.name);
      node.is_group() ? message.set_group_type(node.op->type) : Save(*node.op, *message.mutable_op());
      message.mutable_inputs()->Assign(node.inputs.begin(), node.inputs.end());
      message.mutable_outputs()->Assign(node.outputs.begin(), node.outputs.end());
      message.mutable_origins()->Assign(node.origins.begin(), node.origins.end());
      message.mutable_captures()->Assign(node.captures.begin(), node.captures.end());
      for (const Graph& subgraph : node.subgraphs) Save(subgraph, *message.add_subgraphs());
      Save(node.members, *message.mutable_members());
      Save(node.parts, *message.mutable_parts());
      message.set_store(node.store < 0 ? node.store : std::ranges::find(stores_, node.store) - stores_.begin());
      for (const Refusal& refusal : node.refusals) {
        proto::RefusalDef& saved = *message.add_refusals();
        saved.set_store(refusal.store);
        saved.set_reason(refusal.reason);
      }
    }
  }

  void Save(const Operator& op, proto::OperatorDef& message) {
    const SavedOperator saved = SaveOperator(op);
    message.set_onnx_node(saved.node);
    message.set_opset(saved.opset);
    const auto [library, is_new] = libraries_.try_emplace(saved.library.get(), message_.libraries_size());
    if (is_new) message_.add_libraries(SaveLibrary(*saved.library));
    message.set_library(library->second);
    for (const auto& [name, value] : saved.outer_names) {
      proto::OperatorDef::OuterName& outer = *message.add_outer_names();
      outer.set_name(name);
      outer.set_value(value);
    }
  }

  const std::vector<StoreId>& stores_;
  proto::ModelDef& message_;
  std::map<const OnnxLibrary*, int> libraries_;
};

// The checksum rules out accidents, but no position in a file is used unchecked.
class ModelRestorer {
 public:
  ModelRestorer(const std::vector<StoreId>& stores, const proto::ModelDef& message)
      : stores_(stores), message_(message) {
    for (const std::string& library : message.libraries()) libraries_.push_back(RestoreLibrary(library));
  }

  Graph Restore(const proto::GraphDef& message) const {
    return {Restore(message.nodes()), Positions<ValueId>(message.inputs(), 0, message_.values_size()),
            Positions<ValueId>(message.outputs(), 0, message_.values_size())};
  }

  Origin Restore(const proto::ModelDef::Origin& message) const {
    return {message.name(),
            message.op_type(),
            message.domain(),
            message.version(),
            Positions<ValueId>(message.inputs(), kAbsent, message_.values_size()),
            Positions<ValueId>(message.outputs(), kAbsent, message_.values_size())};
  }

 private:
  static int64_t Checked(int64_t position, int64_t least, int64_t end) {
    if (position < least || position >= end) Reject("its description is damaged");
    return position;
  }
  template <class Position, class Field>
  static std::vector<Position> Positions(const Field& field, int64_t least, int64_t end) {
    std::vector<Position> positions;
    for (const auto position : field) positions.push_back(Checked(position, least, end));
    return positions;
  }

  std::vector<Node> Restore(const NodeMessages& messages) const {
    std::vector<Node> nodes;
    for (const proto::NodeDef& message : messages) {
      Node& node = nodes.emplace_back(message.name());
      node.op = message.has_op() ? Restore(message.op())
                                 : std::make_shared<const Operator>(MORTISE_DOMAIN, message.group_type());
      node.inputs = Positions<ValueId>(message.inputs(), kAbsent, message_.values_size());
      node.outputs = Positions<ValueId>(message.outputs(), kAbsent, message_.values_size());
      node.origins = Positions<size_t>(message.origins(), 0, message_.origins_size());
      node.captures = Positions<ValueId>(message.captures(), 0, message_.values_size());
      for (const proto::GraphDef& subgraph : message.subgraphs()) node.subgraphs.push_back(Restore(subgraph));
      node.members = Restore(message.members());
      node.parts = Restore(message.parts());
      node.store =
          Checked(message.store(), kHostStore, std::ssize(stores_)) < 0 ? message.store() : stores_[message.store()];
      for (const proto::RefusalDef& refusal : message.refusals())
        node.refusals.push_back({refusal.store(), refusal.reason()});
    }
    return nodes;
  }

  std::shared_ptr<const Operator> Restore(const proto::OperatorDef& message) const {
    SavedOperator saved{
        message.onnx_node(), message.opset(), {}, libraries_[Checked(message.library(), 0, std::ssize(libraries_))]};
    for (const auto& outer : message.outer_names()) {
      saved.outer_names[outer.name()] = Checked(outer.value(), kAbsent, message_.values_size());
    }
    return RestoreOperator(saved);
  }

  const std::vector<StoreId>& stores_;
  const proto::ModelDef& message_;
  std::vector<std::shared_ptr<const OnnxLibrary>> libraries_;
};

// Links the last value of the model to `narrow`.
void RestoreTwin(size_t narrow, Model& model) {
  Value& wide = model.values.back();
  if (narrow >= model.values.size() || !IsNarrow(model.values[narrow].type) || wide.type.kind != 0 ||
      wide.type.data_type != DataType::kFloat32) {
    Reject("its description is damaged");
  }
  wide.twin = static_cast<ValueId>(narrow);
  model.values[narrow].twin = static_cast<ValueId>(model.values.size() - 1);
}

}  // namespace

proto::ModelDef SaveModel(const Model& model, const std::vector<StoreId>& stores, ContainerWriter& file) {
  proto::ModelDef message;
  message.set_name(model.name);
  for (const Value& value : model.values) {
    proto::ValueDef& saved = *message.add_values();
    *saved.mutable_port() = ToMessage(PortOf(value));
    if (value.declared.is_known()) *saved.mutable_declared() = ToMessage(value.declared);
    if (value.constant) *saved.mutable_constant() = file.Add(value.constant->data, value.constant->byte_size);
    saved.set_from_shapes(value.from_shapes);
    if (value.twin != kAbsent && !IsNarrow(value.type)) saved.set_narrow(value.twin);
  }
  for (const Origin& origin : model.origins) {
    proto::ModelDef::Origin& saved = *message.add_origins();
    saved.set_name(origin.name);
    saved.set_op_type(origin.op_type);
    saved.set_domain(origin.domain);
    saved.set_version(origin.version);
    saved.mutable_inputs()->Assign(origin.inputs.begin(), origin.inputs.end());
    saved.mutable_outputs()->Assign(origin.outputs.begin(), origin.outputs.end());
  }
  ModelSaver(stores, message).Save(model.graph, *message.mutable_graph());
  return message;
}

Model RestoreModel(const proto::ModelDef& message, const std::vector<StoreId>& stores, ContainerReader& file) {
  Model model{.name = message.name()};
  for (const proto::ValueDef& saved : message.values()) {
    Value& value = model.values.emplace_back();
    ApplyPort(FromMessage(saved.port()), value);
    value.declared = FromMessage(saved.declared());
    value.from_shapes = saved.from_shapes();
    if (saved.has_narrow()) RestoreTwin(saved.narrow(), model);
    if (!saved.has_constant()) continue;
    value.constant = {value.type, file.Get(saved.constant()), saved.constant().size()};
    if (!value.type.shape && !value.constant->is_empty_optional()) Reject("its description is damaged");
    if (value.constant->data) value.constant->Validate();
  }
  const ModelRestorer restorer(stores, message);
  for (const auto& origin : message.origins()) model.origins.push_back(restorer.Restore(origin));
  model.graph = restorer.Restore(message.graph());
  return model;
}

}  // namespace mortise::host
