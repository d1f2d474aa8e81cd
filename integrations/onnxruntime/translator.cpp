#include "translator.hpp"

#include "values.hpp"

namespace mortise::ort {
namespace {

template <class T>
T ReadOne(Ort::ConstOpAttr attribute) {
  T value{};
  Ort::ThrowOnError(attribute.GetValue(value));
  return value;
}

template <class T, class Field>
void ReadMany(Ort::ConstOpAttr attribute, Field* field) {
  std::vector<T> values;
  Ort::ThrowOnError(attribute.GetValueArray(values));
  field->Assign(values.begin(), values.end());
}

onnx::AttributeProto::AttributeType ReadAttribute(Ort::ConstOpAttr attribute, onnx::AttributeProto& proto) {
  OrtOpAttrType type = ORT_OP_ATTR_UNDEFINED;
  const Ort::Status has_type(Ort::GetApi().OpAttr_GetType(attribute, &type));
  switch (type) {
    case ORT_OP_ATTR_INT:
      proto.set_i(ReadOne<int64_t>(attribute));
      return onnx::AttributeProto::INT;
    case ORT_OP_ATTR_FLOAT:
      proto.set_f(ReadOne<float>(attribute));
      return onnx::AttributeProto::FLOAT;
    case ORT_OP_ATTR_STRING:
      proto.set_s(ReadOne<std::string>(attribute));
      return onnx::AttributeProto::STRING;
    case ORT_OP_ATTR_INTS:
      ReadMany<int64_t>(attribute, proto.mutable_ints());
      return onnx::AttributeProto::INTS;
    case ORT_OP_ATTR_FLOATS:
      ReadMany<float>(attribute, proto.mutable_floats());
      return onnx::AttributeProto::FLOATS;
    case ORT_OP_ATTR_STRINGS:
      ReadMany<std::string>(attribute, proto.mutable_strings());
      return onnx::AttributeProto::STRINGS;
    case ORT_OP_ATTR_TENSOR: {
      Ort::Value tensor;
      Ort::ThrowOnError(attribute.GetTensorAttributeAsOrtValue(tensor));
      *proto.mutable_t() = TensorView(tensor.GetConst()).ToProto();
      return onnx::AttributeProto::TENSOR;
    }
    case ORT_OP_ATTR_GRAPH:
      return onnx::AttributeProto::GRAPH;
    default:
      Throw(Code::kUnsupported, "ONNX Runtime does not show providers the attribute '", proto.name(), "'");
  }
}

}  // namespace

Translator::Translator(Ort::ConstGraph graph, Constants& constants, FindFused find_fused)
    : constants_(constants), find_fused_(std::move(find_fused)) {
  for (const auto& [domain, version] : graph.GetOperatorSets()) opsets_[domain] = version;
}

Fragment Translator::Translate(Ort::ConstNode node) {
  const std::string domain = node.GetDomain();
  if (domain == kProviderName) return find_fused_(node.GetName());
  if (const std::string provider = node.GetEpName(); !provider.empty() && provider != kProviderName)
    Throw(Code::kUnsupported, provider, " has taken node '", node.GetName(), "'");

  Fragment fragment;
  fragment.opsets[domain] = opsets_.contains(domain) ? opsets_[domain] : node.GetSinceVersion();
  onnx::NodeProto& proto = *fragment.graph.add_node();
  proto.set_name(node.GetName());
  proto.set_domain(domain);
  proto.set_op_type(node.GetOperatorType());
  for (const Ort::ConstValueInfo& input : node.GetInputs()) proto.add_input(NameOf(input, fragment));
  for (const Ort::ConstValueInfo& output : node.GetOutputs()) {
    proto.add_output(NameOf(output, fragment));
    if (output != nullptr) *fragment.graph.add_value_info() = ToProto(output);
  }

  std::map<std::string, Ort::ConstGraph> subgraphs;
  for (const auto& [name, subgraph] : node.GetSubgraphs()) subgraphs[name] = subgraph;
  for (const Ort::ConstOpAttr& attribute : node.GetAttributes()) {
    onnx::AttributeProto& written = *proto.add_attribute();
    written.set_name(attribute.GetName());
    written.set_type(ReadAttribute(attribute, written));
    if (written.type() == onnx::AttributeProto::GRAPH)
      *written.mutable_g() = TranslateSubgraph(subgraphs.at(written.name()), fragment);
  }
  return fragment;
}

std::string Translator::NameOf(Ort::ConstValueInfo value, Fragment& reader) {
  if (value == nullptr) return "";
  if (!value.IsConstantInitializer()) return value.GetName();
  Constant& constant = seen_constants_[value];
  if (constant == nullptr) constant = constants_.Add(value);
  reader.constants[constant->name()] = constant;
  return constant->name();
}

onnx::GraphProto Translator::TranslateSubgraph(Ort::ConstGraph graph, Fragment& owner) {
  Fragment body;
  for (const Ort::ConstNode& node : graph.GetNodes()) body.Append(Translate(node));
  for (const Ort::ConstValueInfo& input : graph.GetInputs()) {
    if (input.IsOptionalGraphInput()) Throw(Code::kUnsupported, "the input '", input.GetName(), "' has a default");
    // Before version 4 of the format, constants were listed among the inputs.
    if (!input.IsConstantInitializer()) *body.graph.add_input() = ToProto(input);
  }
  for (const Ort::ConstValueInfo& output : graph.GetOutputs())
    (*body.graph.add_output() = ToProto(output)).set_name(NameOf(output, body));
  owner.AddNeedsOf(body);
  return std::move(body.graph);
}

}  // namespace mortise::ort
