#include "ops/inference.hpp"

#include <onnx/defs/shape_inference.h>

#include <algorithm>

#include "base/error.hpp"
#include "ops/importer.hpp"
#include "ops/onnx/schemas.hpp"
#include "ops/op_def.hpp"

namespace mortise::host {
namespace {

// Many first versions of a standard operator have no rule, and that of a later version fits them.
onnx::InferenceFunction RuleOf(const onnx::OpSchema& schema) {
  if (schema.has_type_and_shape_inference_function()) return schema.GetTypeAndShapeInferenceFunction();
  if (!schema.domain().empty()) return [](onnx::InferenceContext& /*context*/) {};
  const int newest = FindOnnxSchema("", schema.Name())->since_version();
  for (int version = schema.since_version() + 1; version <= newest; ++version) {
    const onnx::OpSchema& later = *FindOnnxSchema("", schema.Name(), version);
    if (later.has_type_and_shape_inference_function()) return later.GetTypeAndShapeInferenceFunction();
  }
  return onnx::propagateShapeAndTypeFromFirstInput;
}

// libonnx starts its messages with the name of its exception, in brackets.
std::string_view WithoutTag(std::string_view message) {
  const size_t end = message.find("Error] ");
  return message.starts_with('[') && end != std::string_view::npos ? message.substr(end + 7) : message;
}

}  // namespace

// The node in libonnx's terms.
class Inference::Context final : public onnx::InferenceContext {
 public:
  explicit Context(const Inference& call)
      : call_(call), types_(call.inputs_.types.size()), data_(types_.size()), outputs_(call.outputs.size()) {
    for (size_t i = 0; i < types_.size(); ++i) {
      if (const ValueType* type = call.TypeOf(i)) types_[i] = ToProto(*type);
    }
    for (const auto& [input, type] : call.shown_types_) types_[input] = ToProto(type);
  }

  const onnx::AttributeProto* getAttribute(const std::string& name) const override {
    if (std::ranges::contains(call_.hidden_attributes_, name)) return nullptr;
    for (const onnx::AttributeProto& attribute : call_.op().onnx->proto.attribute()) {
      if (attribute.name() == name) return &attribute;
    }
    return nullptr;
  }
  size_t getNumInputs() const override { return types_.size(); }
  const onnx::TypeProto* getInputType(size_t index) const override {
    return call_.TypeOf(index) != nullptr ? &types_[index] : nullptr;
  }
  const onnx::TensorProto* getInputData(size_t index) const override {
    const Tensor* tensor = ShownData(index);
    if (tensor == nullptr) return nullptr;
    if (!data_[index]) data_[index] = ToProto(*tensor);
    return &*data_[index];
  }
  size_t getNumOutputs() const override { return outputs_.size(); }
  onnx::TypeProto* getOutputType(size_t index) override { return &outputs_.at(index); }
  bool hasOutput(size_t index) override { return index < outputs_.size() && call_.node_.outputs[index] != kAbsent; }
  onnx::GraphInferencer* getGraphAttributeInferencer(const std::string& /*name*/) override { return nullptr; }
  const onnx::SparseTensorProto* getInputSparseData(size_t /*index*/) const override { return nullptr; }
  const onnx::TensorShapeProto* getSymbolicInput(size_t /*index*/) const override { return nullptr; }

 private:
  const Tensor* ShownData(size_t index) const {
    for (const auto& [input, data] : call_.shown_data_) {
      if (input == index) return data ? &*data : nullptr;
    }
    return call_.DataOf(index);
  }

  const Inference& call_;
  std::vector<onnx::TypeProto> types_;
  mutable std::vector<std::optional<onnx::TensorProto>> data_;
  std::vector<onnx::TypeProto> outputs_;
};

Inference::Inference(const Node& node, const KnownInputs& inputs)
    : outputs(node.outputs.size()), node_(node), inputs_(inputs) {}

const ValueType* Inference::TypeOf(size_t input) const {
  return input < inputs_.types.size() ? inputs_.types[input] : nullptr;
}

const Shape* Inference::ShapeOf(size_t input) const {
  const ValueType* type = TypeOf(input);
  return type != nullptr && type->shape ? &*type->shape : nullptr;
}

const Tensor* Inference::DataOf(size_t input) const { return TypeOf(input) != nullptr ? inputs_.data(input) : nullptr; }

void Inference::ApplySchemaRule(int opset) {
  const onnx::OpSchema& schema = *op().onnx->schema;
  Context context(*this);
  RuleOf(schema.since_version() < opset ? *FindOnnxSchema("", schema.Name(), opset) : schema)(context);
  if (inputs_.check_types) schema.CheckInputOutputType(context);
  has_checked_types_ = true;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const onnx::TypeProto& proto = *context.getOutputType(i);
    for (const auto& dim : proto.tensor_type().shape().dim()) {
      if (dim.dim_value() < 0) Reject("an output would have a dimension of ", dim.dim_value());
    }
    outputs[i] = FromProto(proto);
  }
}

// What the decomposition does not implement, a store may. The outputs then stay unknown, for its rule to give.
void Inference::InferByDecomposing() {
  if (inputs_.check_types) CheckTypes();
  Body body;
  Wires wires;
  for (size_t i = 0; i < inputs_.types.size(); ++i) {
    const Tensor* data = DataOf(i);
    wires.push_back(body.AddInput(TypeOf(i) != nullptr ? *TypeOf(i) : ValueType(),
                                  data != nullptr ? std::optional(*data) : std::nullopt));
  }
  try {
    const Wires results = op().def->decomposer(op(), wires);
    for (size_t i = 0; i < std::min(outputs.size(), results.size()); ++i) outputs[i] = results[i].type;
  } catch (const Error& error) {
    if (error.code() != Code::kUnsupported) throw;
  }
}

void Inference::CheckTypes() {
  Context context(*this);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].is_known()) *context.getOutputType(i) = ToProto(outputs[i]);
  }
  op().onnx->schema->CheckInputOutputType(context);
  has_checked_types_ = true;
}

std::vector<ValueType> InferOutputs(const Node& node, const KnownInputs& inputs) {
  const OpDef* def = node.op->def;
  Inference call(node, inputs);
  try {
    if (def != nullptr && def->shape_rule != nullptr) {
      def->shape_rule(call);
    } else if (def != nullptr && def->decomposer != nullptr) {
      call.InferByDecomposing();
    } else {
      call.ApplySchemaRule();
    }
    if (inputs.check_types && !call.has_checked_types_) call.CheckTypes();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    const auto describe = [](const ValueType* type) { return type != nullptr ? ToString(*type) : "none"; };
    Reject("its inputs are ", Join(inputs.types, ", ", describe), ": ", WithoutTag(error.what()));
  }
  return std::move(call.outputs);
}

void LikeFirstInput(Inference& node) { node.outputs[0] = *node.TypeOf(0); }

void RankOfFirstInput(Inference& node) {
  LikeFirstInput(node);
  if (node.outputs[0].shape) std::ranges::fill(*node.outputs[0].shape, MORTISE_UNKNOWN);
}

}  // namespace mortise::host
