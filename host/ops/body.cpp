#include "ops/body.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "graph/elements.hpp"
#include "ops/importer.hpp"
#include "ops/inference.hpp"
#include "ops/operators.hpp"

namespace mortise::host {
namespace {

std::vector<ValueType> InferBodyNode(const onnx::NodeProto& proto, const Wires& inputs, int opset) {
  const auto library = std::make_shared<const OnnxLibrary>(Opsets{{"", opset}});
  const Node node{.op = MakeOperator({.proto = proto, .opset = opset, .library = library}),
                  .outputs = std::vector<ValueId>(proto.output_size())};
  KnownInputs known{.data = [&](size_t i) { return inputs[i].constant ? &*inputs[i].constant : nullptr; }};
  for (const Wire& input : inputs) known.types.push_back(input ? &input.type : nullptr);
  std::vector<ValueType> types = InferOutputs(node, known);
  for (const ValueType& type : types) CheckLimits(type);
  try {
    known.check_types = true;
    InferOutputs(node, known);
  } catch (const Error& error) {
    Throw(Code::kUnsupported, error.what());
  }
  return types;
}

}  // namespace

Body::~Body() = default;

Body::Body() : function_(std::make_unique<onnx::FunctionProto>()) {
  function_->add_opset_import()->set_version(kDecompositionOpset);
}

void Body::RequireOpset(int opset) {
  auto& import = *function_->mutable_opset_import(0);
  import.set_version(std::max<int64_t>(import.version(), opset));
}

Wire Body::AddInput(ValueType type, std::optional<Tensor> constant) {
  CheckLimits(type);
  function_->add_input(NewName());
  return {this, *function_->input().rbegin(), std::move(type), std::move(constant)};
}

void Body::AddOutput(const Wire& wire) {
  if (!wire && wire.name.empty()) return function_->add_output(NewName());
  const bool is_fresh = !wire.constant && !std::ranges::contains(function_->input(), wire.name) &&
                        !std::ranges::contains(function_->output(), wire.name);
  function_->add_output(is_fresh ? wire.name : AddNode("Identity", {wire}, {}, 1)[0].name);
}

Wires Body::AddNode(const std::string& type, const Wires& inputs, const Attributes& attributes, size_t output_count) {
  onnx::NodeProto node;
  node.set_op_type(type);
  for (const Wire& input : inputs) node.add_input(NameOf(input));
  for (size_t i = 0; i < output_count; ++i) node.add_output(NewName());
  for (const Attribute& attribute : attributes) *node.add_attribute() = ToProto(attribute);

  const auto opset = static_cast<int>(function_->opset_import(0).version());
  std::vector<ValueType> types =
      WithContext([&] { return "as ONNX's " + type; }, [&] { return InferBodyNode(node, inputs, opset); });
  Wires outputs;
  for (const std::string& name : node.output()) outputs.push_back({this, name, std::move(types[outputs.size()])});
  *function_->add_node() = std::move(node);
  return outputs;
}

void Body::NameLastNode(const std::string& name) { function_->mutable_node()->rbegin()->set_name(name); }

std::string Body::NewName() { return StrCat("t", name_count_++); }

std::string Body::NameOf(const Wire& wire) {
  if (!wire.name.empty() || !wire.constant) return wire.name;
  onnx::NodeProto& node = *function_->add_node();
  node.set_op_type("Constant");
  node.add_output(NewName());
  *node.add_attribute() = ToProto(Attribute{"value", MORTISE_ATTRIBUTE_TENSOR, *wire.constant});
  return node.output(0);
}

Wire Op(const std::string& type, const Wires& inputs, const Attributes& attributes) {
  const auto bound = std::ranges::find_if(inputs, [](const Wire& input) { return input.body != nullptr; });
  if (bound == inputs.end()) Throw(Code::kFailed, "no input of ", type, " belongs to a body");
  return bound->body->AddNode(type, inputs, attributes, 1)[0];
}

Wire CastTo(const Wire& x, DataType type) {
  return x.data_type() == type ? x : Op("Cast", {x}, {IntAttr("to", static_cast<int64_t>(type))});
}

Wire ScalarLike(const Wire& x, double number) {
  const ValueType type{x.data_type(), Shape()};
  std::string bytes;
  AppendElement(bytes, type.data_type, number);
  return {.body = x.body, .type = type, .constant = Tensor::FromBytes(type, std::move(bytes))};
}

}  // namespace mortise::host
