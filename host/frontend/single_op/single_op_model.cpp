#include "frontend/single_op/single_op_model.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "frontend/onnx_file.hpp"
#include "frontend/single_op/steps.hpp"
#include "graph/onnx/protos.hpp"
#include "ops/ascend/prototypes.hpp"

namespace mortise::host {
namespace {

// The declaration decides the type. It must agree with the shape, but [1] and a scalar stand for each other.
Wire FitToDeclaration(const SingleOpBuildParam& step, const SingleOpTensorDesc& output, Wire result) {
  const auto may_be_scalar = [](const std::optional<Shape>& shape) { return !shape || shape->empty(); };
  if (output.shape == Shape{1} && may_be_scalar(result.type.shape)) {
    result = Op("Reshape", {result, ascend::Sizes(-1).wire()});
  } else if (output.shape == Shape() && result.type.shape == Shape{1}) {
    result = ascend::Reshaped(result, {});
  } else if (!ascend::MayBeEqual(output.shape, result.type.shape)) {
    const auto describe = [](const SingleOpTensorDesc& input) {
      return input.is_absent() ? "none" : ToString(input.type());
    };
    const bool is_origin = output.name.ends_with(kOriginSuffix);
    Reject("output '", output.name.substr(0, output.name.size() - (is_origin ? kOriginSuffix.size() : 0)),
           "' is declared with ", is_origin ? "origin " : "", "shape ", *output.shape, ", but ", step.op, " of ",
           Join(step.inputs, ", ", describe), " has shape ", *result.type.shape);
  }
  return CastTo(result, output.data_type);
}

onnx::FunctionProto Decompose(const ascend::Prototype& prototype, const SingleOpBuildParam& step) {
  Body body;
  ascend::Call call{step, body};
  for (const SingleOpTensorDesc& input : step.inputs)
    call.inputs.push_back(body.AddInput(input.type(), input.constant));
  const Wires results = prototype.decompose(call);
  for (size_t i = 0; i < step.outputs.size(); ++i) body.AddOutput(FitToDeclaration(step, step.outputs[i], results[i]));
  return body.function();
}

void Declare(const SingleOpTensorDesc& desc, onnx::ValueInfoProto& info) {
  info.set_name(desc.name);
  *info.mutable_type() = ToProto(desc.type());
}

void WarnOfOtherAttrs(const ascend::Prototype& prototype, const SingleOpBuildParam& step, const Log& log) {
  std::vector<std::string_view> known;
  for (const ascend::AttributeSpec& spec : AttributesOf(prototype)) known.push_back(spec.name);
  for (const SingleOpAttr& attr : step.attrs) {
    if (std::ranges::contains(known, attr.name)) continue;
    log.Warn(Describe(step), ": attribute '", attr.name,
             "' has no effect, unless a store has the operator and reads it",
             known.empty() ? "" : StrCat("; the nearest known one is '", Nearest(attr.name, known), "'"));
  }
}

void AddStep(SingleOpBuildParam step, onnx::ModelProto& model, const Log& log) {
  const ascend::Prototype* prototype = ascend::FindPrototype(step);
  if (prototype != nullptr) WarnOfOtherAttrs(*prototype, step, log);
  step.attrs = AttrsForStores(step);

  onnx::GraphProto& graph = *model.mutable_graph();
  onnx::NodeProto& node = *graph.add_node();
  node.set_name(step.name);
  node.set_domain(kAscendDomain);
  node.set_op_type(step.op);
  // A function body is built for the types of one node, so each node is an overload of its own.
  node.set_overload(StrCat(graph.node_size()));
  for (const SingleOpTensorDesc& input : step.inputs) node.add_input(input.is_absent() ? "" : input.name);
  for (const SingleOpTensorDesc& output : step.outputs) {
    node.add_output(output.name);
    Declare(output, *graph.add_value_info());
  }
  for (const Attribute& attribute : NodeAttributes(step.attrs)) *node.add_attribute() = ToProto(attribute);

  if (prototype == nullptr) {
    if (ascend::FindPrototype({.op = step.op}) != nullptr)
      log.Warn(Describe(step),
               ": only a store that has this operator can run it: it has a format that is not converted");
    return;
  }
  try {
    onnx::FunctionProto function = Decompose(*prototype, step);
    function.set_domain(node.domain());
    function.set_name(node.op_type());
    function.set_overload(node.overload());
    *model.add_functions() = std::move(function);
  } catch (const Error& error) {
    if (error.code() != Code::kUnsupported) throw;
    log.Warn(Describe(step), ": only a store that has this operator can run it: ", error.what());
  }
}

onnx::ModelProto EmptyModel(const std::string& name) {
  constexpr int kFirstWithOverloads = 10;
  onnx::ModelProto model;
  model.set_ir_version(kFirstWithOverloads);
  model.add_opset_import()->set_version(kDecompositionOpset);
  onnx::OperatorSetIdProto& own = *model.add_opset_import();
  own.set_domain(kAscendDomain);
  own.set_version(1);
  model.mutable_graph()->set_name(name);
  return model;
}

void DescribePort(const SingleOpTensorDesc& desc, Value& value) {
  value.ranges = desc.ranges;
  value.origin_shape = desc.origin_shape;
  value.origin_ranges = desc.origin_ranges;
  value.origin_format = desc.origin_format;
  value.storage_format = desc.format;
}

}  // namespace

std::string SingleOpToOnnx(const SingleOpBuildParam& entry, const Log& log) {
  const SingleOpBuildParam completed = CompleteSingleOp(entry);
  onnx::ModelProto model = EmptyModel(completed.op);
  onnx::GraphProto& graph = *model.mutable_graph();
  for (const SingleOpTensorDesc& input : completed.inputs) {
    if (input.constant) {
      (*graph.add_initializer() = ToProto(*input.constant)).set_name(input.name);
    } else if (!input.is_absent()) {
      Declare(input, *graph.add_input());
    }
  }
  for (const SingleOpTensorDesc& output : completed.outputs) Declare(output, *graph.add_output());
  WithContext([&] { return Describe(entry); },
              [&] {
                for (const SingleOpBuildParam& step : SplitIntoSteps(completed)) AddStep(step, model, log);
              });
  return model.SerializeAsString();
}

void DescribeSingleOpPorts(const SingleOpBuildParam& entry, Model& model) {
  auto id = model.graph.inputs.begin();
  for (const SingleOpTensorDesc& input : entry.inputs) {
    if (!input.is_absent() && !input.constant) DescribePort(input, model[*id++]);
  }
  for (size_t i = 0; i < entry.outputs.size(); ++i) DescribePort(entry.outputs[i], model[model.graph.outputs[i]]);
}

Model MakeSingleOpModel(const SingleOpBuildParam& entry, const Log& log) {
  Model model = LoadOnnxBytes(SingleOpToOnnx(entry, log));
  DescribeSingleOpPorts(entry, model);
  return model;
}

}  // namespace mortise::host
