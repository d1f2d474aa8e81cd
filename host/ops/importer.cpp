#include "ops/importer.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "graph/onnx/census.hpp"
#include "graph/onnx/embed.hpp"
#include "ops/op_def.hpp"
#include "ops/operators.hpp"

namespace mortise::host {
namespace {

using NodeProtos = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

struct Scope {
  Scope* outer = nullptr;
  Names names;
  Names borrowed;  // What was looked up here and found further out.

  ValueId Find(const std::string& name) {
    if (name.empty()) return kAbsent;
    if (const auto found = names.find(name); found != names.end()) return found->second;
    if (outer == nullptr) Reject("it reads '", name, "', which no input, initializer or node provides");
    return borrowed[name] = outer->Find(name);
  }
};

class Importer {
 public:
  // With a `call`, the nodes are those of its function body.
  Importer(Model& model, std::shared_ptr<const OnnxLibrary> library, Opsets opsets, DataSource source, const Node* call)
      : model_(model),
        library_(std::move(library)),
        opsets_(std::move(opsets)),
        source_(source),
        call_(call),
        prefix_(call != nullptr ? call->name + "/" : "") {}

  Graph ImportGraph(onnx::GraphProto& proto, Scope& scope, int depth) {
    for (onnx::TensorProto& tensor : *proto.mutable_initializer()) DefineConstant(tensor.name(), tensor, scope);
    for (auto& sparse : *proto.mutable_sparse_initializer()) DefineConstant(sparse.values().name(), sparse, scope);
    Graph graph;
    for (const onnx::ValueInfoProto& input : proto.input()) {
      // An initializer of the same name is its default. It is a constant, unless a user asks to feed it.
      const auto known = scope.names.find(input.name());
      if (known == scope.names.end() || !model_[known->second].constant) {
        graph.inputs.push_back(Define(input.name(), scope));
      } else if (scope.outer == nullptr) {
        model_.default_inputs.push_back(known->second);
      }
      Declare(input, scope);
    }
    graph.nodes = ImportNodes(*proto.mutable_node(), scope, {}, depth);
    for (const onnx::ValueInfoProto& info : proto.value_info()) Declare(info, scope);
    for (const onnx::ValueInfoProto& output : proto.output()) {
      if (output.name().empty()) Reject("an output of the graph has no name");
      graph.outputs.push_back(
          WithContext([] { return "the graph's output"; }, [&] { return scope.Find(output.name()); }));
      Declare(output, scope);
    }
    return graph;
  }

  // `results` gives the values that some of the names stand for already.
  std::vector<Node> ImportNodes(NodeProtos& protos, Scope& scope, const Names& results, int depth) {
    CheckNesting(depth);
    // Outputs first: files whose nodes are out of order are against the standard, but they exist.
    std::vector<Node> nodes(protos.size());
    for (int i = 0; i < protos.size(); ++i) {
      for (const std::string& name : protos[i].output()) {
        const auto result = results.find(name);
        nodes[i].outputs.push_back(Define(name, scope, result == results.end() ? kAbsent : result->second));
      }
    }
    for (int i = 0; i < protos.size(); ++i) {
      const std::string op_type = protos[i].op_type();
      Name(nodes[i], protos[i]);
      WithContext([&] { return StrCat("node '", nodes[i].name, "' (", op_type, ")"); },
                  [&] { ImportNode(nodes[i], protos[i], scope, depth); });
      if (call_ == nullptr) RecordOrigin(nodes[i]);
    }
    std::erase_if(nodes, [](const Node& node) { return node.Has(Trait::kConstant); });
    if (const std::vector<size_t> cycle = SortNodes(nodes); !cycle.empty()) {
      Reject("the graph has a cycle through ", Describe(nodes[cycle[0]]));
    }
    return nodes;
  }

 private:
  ValueId Define(const std::string& name, Scope& scope, ValueId id = kAbsent) {
    if (name.empty()) return kAbsent;
    if (id == kAbsent) id = model_.AddValue(prefix_ + name);
    if (!scope.names.emplace(name, id).second) Reject("the value '", name, "' is defined twice");
    return id;
  }

  template <class Proto>
  void DefineConstant(const std::string& name, Proto& proto, Scope& scope) {
    if (name.empty()) Reject("an initializer has no name");
    const auto define = [&] {
      Tensor tensor = TakeTensor(proto, source_);
      const auto earlier = scope.names.find(name);
      if (earlier == scope.names.end()) return SetConstant(Define(name, scope), std::move(tensor));
      // Tools that merge graphs list a shared weight twice. The standard forbids that, but its meaning is plain.
      const Tensor& first = *model_[earlier->second].constant;
      if (first.type != tensor.type || first.bytes() != tensor.bytes())
        Reject("it is defined twice, with different values");
    };
    WithContext([&] { return StrCat("initializer '", name, "'"); }, define);
  }

  void SetConstant(ValueId id, Tensor tensor) {
    model_[id].type = tensor.type;
    model_[id].constant = std::move(tensor);
  }

  void Declare(const onnx::ValueInfoProto& info, const Scope& scope) {
    if (info.name().empty()) Reject("an input of the graph has no name");
    const auto found = scope.names.find(info.name());
    if (found == scope.names.end() || model_[found->second].declared.is_known()) return;
    Value& value = model_[found->second];
    value.declared = FromProto(info.type());
    // Some exporters write -1 for a dimension that they leave open.
    if (value.declared.shape) std::ranges::replace_if(*value.declared.shape, [](int64_t dim) { return dim < 0; }, -1);
    WithContext([&] { return StrCat("the declaration of '", info.name(), "'"); }, [&] { CheckLimits(value.declared); });
    for (const auto& dim : info.type().tensor_type().shape().dim()) value.dim_names.push_back(dim.dim_param());
  }

  void Name(Node& node, const onnx::NodeProto& proto) {
    if (call_ != nullptr) {
      node.name = prefix_ + (proto.name().empty() ? proto.op_type() : proto.name());
      node.origins = call_->origins;
      return;
    }
    node.name = proto.name().empty() ? StrCat(proto.op_type(), "_", model_.origins.size()) : proto.name();
    node.origins = {model_.origins.size()};
    model_.origins.emplace_back();
  }

  void RecordOrigin(const Node& node) {
    const Operator& op = *node.op;
    model_.origins[node.origins[0]] = {node.name, op.type, op.domain, op.version, node.inputs, node.outputs};
  }

  void ImportNode(Node& node, onnx::NodeProto& proto, Scope& scope, int depth) {
    for (const std::string& name : proto.input()) node.inputs.push_back(scope.Find(name));
    proto.set_domain(CanonicalDomain(proto.domain()));
    const auto opset = opsets_.find(proto.domain());
    if (opset == opsets_.end() && proto.domain().empty()) Reject("the model imports no opset of ONNX");
    OnnxDefinition definition{.opset = opset == opsets_.end() ? 1 : opset->second, .library = library_, .depth = depth};

    // A scope between ours and the subgraphs' sees what they read from outside.
    Scope border{.outer = &scope};
    const OpDef* def = FindOpDef(proto.domain(), proto.op_type());
    const bool is_control_flow = def != nullptr && def->traits.is_control_flow();
    for (onnx::AttributeProto& attribute : *proto.mutable_attribute()) {
      if (!is_control_flow || !attribute.has_g()) EmbedExternalData(attribute, source_);
      if (!attribute.has_g()) continue;
      // A function's body needs the graph again; control flow has no further use for it.
      onnx::GraphProto body;
      is_control_flow ? body.Swap(attribute.mutable_g()) : body.CopyFrom(attribute.g());
      Scope inner{.outer = &border};
      const auto position = attribute.name() == "then_branch" ? node.subgraphs.begin() : node.subgraphs.end();
      node.subgraphs.insert(position, ImportGraph(body, inner, depth + 1));
    }
    for (const auto& [name, id] : border.borrowed) {
      if (id != kAbsent) node.captures.push_back(id);
    }
    std::ranges::sort(node.captures);
    definition.outer_names = std::move(border.borrowed);
    definition.proto = std::move(proto);
    node.op = MakeOperator(std::move(definition));
    CheckOperands(node);

    if (node.Has(Trait::kConstant)) {
      if (node.op->attributes.size() != 1) Reject("it has ", node.op->attributes.size(), " values; wanted one");
      SetConstant(node.outputs[0], node.op->attributes[0].value);
    }
  }

  Model& model_;
  std::shared_ptr<const OnnxLibrary> library_;
  Opsets opsets_;
  DataSource source_;
  const Node* call_;
  std::string prefix_;
};

// Replaces references to the caller's attributes by their values, and drops those that the caller leaves out.
void BindAttributes(NodeProtos& nodes, const onnx::NodeProto& call) {
  for (onnx::NodeProto& node : nodes) {
    google::protobuf::RepeatedPtrField<onnx::AttributeProto> bound;
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.ref_attr_name().empty()) {
        if (attribute.has_g()) BindAttributes(*attribute.mutable_g()->mutable_node(), call);
        bound.Add(std::move(attribute));
        continue;
      }
      for (const onnx::AttributeProto& given : call.attribute()) {
        if (given.name() == attribute.ref_attr_name()) (*bound.Add() = given).set_name(attribute.name());
      }
    }
    node.mutable_attribute()->Swap(&bound);
  }
}

// Each output of a call is a value of its own, so one that repeats another, or an input, needs a node to make it.
void SeparateOutputs(onnx::FunctionProto& body) {
  std::set<std::string> taken(body.input().begin(), body.input().end());
  for (int i = 0; i < body.output_size(); ++i) {
    if (taken.insert(body.output(i)).second) continue;
    onnx::NodeProto& copy = *body.add_node();
    copy.set_op_type("Identity");
    copy.add_input(body.output(i));
    body.set_output(i, StrCat(body.output(i), " as output ", i));
    copy.add_output(body.output(i));
  }
}

}  // namespace

std::string CanonicalDomain(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

OnnxLibrary::OnnxLibrary(Opsets opsets, Functions functions)
    : opsets_(std::move(opsets)), functions_(std::move(functions)) {
  for (const onnx::FunctionProto& function : functions_)
    index_[{function.domain(), function.name(), function.overload()}] = &function;
}

const onnx::FunctionProto* OnnxLibrary::Find(std::string_view domain, std::string_view name,
                                             std::string_view overload) const {
  const auto found = index_.find({domain, name, overload});
  return found != index_.end() ? found->second : nullptr;
}

Opsets ReadOpsets(const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>& imports, Opsets inherited) {
  for (const auto& import : imports) {
    if (!std::in_range<int>(import.version())) Reject("it imports opset ", import.version(), ", which is no version");
    inherited[CanonicalDomain(import.domain())] = static_cast<int>(import.version());
  }
  return inherited;
}

Graph ImportGraph(Model& model, onnx::GraphProto& proto, std::shared_ptr<const OnnxLibrary> library,
                  DataSource source) {
  Scope scope;
  Opsets opsets = library->opsets();
  return Importer(model, std::move(library), std::move(opsets), source, nullptr).ImportGraph(proto, scope, 0);
}

std::vector<Node> ImportFunctionBody(Model& model, onnx::FunctionProto body, const Node& call) {
  const OnnxDefinition& definition = *call.op->onnx;
  if (std::cmp_greater(call.outputs.size(), body.output_size())) {
    Reject("it has ", call.outputs.size(), " outputs; its function has ", body.output_size());
  }
  BindAttributes(*body.mutable_node(), definition.proto);
  SeparateOutputs(body);
  Scope outer{.names = definition.outer_names};
  Scope scope{.outer = &outer};
  Names results;
  for (int i = 0; i < body.input_size(); ++i) {
    scope.names[body.input(i)] = std::cmp_less(i, call.inputs.size()) ? call.inputs[i] : kAbsent;
  }
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    if (call.outputs[i] != kAbsent) results[body.output(static_cast<int>(i))] = call.outputs[i];
  }

  Importer importer(model, definition.library, ReadOpsets(body.opset_import(), definition.library->opsets()), nullptr,
                    &call);
  std::vector<Node> nodes = importer.ImportNodes(*body.mutable_node(), scope, results, definition.depth + 1);
  for (const auto& [name, id] : results) {
    const auto made = scope.names.find(name);
    if (made == scope.names.end() || made->second != id)
      Reject("no node of its function makes the output '", name, "'");
  }
  return nodes;
}

}  // namespace mortise::host
