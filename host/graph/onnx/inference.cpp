// Runs libonnx's type and shape rules on one node.
#include <onnx/defs/shape_inference.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "graph/narrow.hpp"
#include "graph/onnx/corrections.hpp"
#include "graph/onnx/importer.hpp"
#include "graph/onnx/operators.hpp"

namespace mortise::host {
namespace {

// Some rules reject inputs that their operators allow, so they are shown an equivalent that they accept.
void AdaptData(const Node& node, size_t input, const Tensor& tensor, onnx::TensorProto& proto) {
  // Range's rule wants scalars, but some exporters give it a vector of one.
  if (node.Is("Range") && proto.dims_size() == 1 && proto.dims(0) == 1) proto.clear_dims();
  if (node.Is("Pad") && input == 3 && tensor.data_type() == DataType::kInt32) {
    proto.clear_raw_data();
    proto.set_data_type(onnx::TensorProto::INT64);
    for (const int32_t axis : tensor.elements<int32_t>()) proto.add_int64_data(axis);
  }
}

// Others reject a value that their operator allows, and have no equivalent for it. They are not shown that input.
bool IsHidden(const Node& node, size_t input, const OnnxInferenceInputs& inputs) {
  // Before opset 11 a negative index gives a row of off values.
  if (node.Is("OneHot")) return input == 0;
  return input == 1 && TakesTopZero(node, inputs);
}

// A one-sided transform of a complex signal is the first half of the whole one.
void AdaptType(const Node& node, onnx::TypeProto& first) {
  if (!node.Is("STFT") || first.tensor_type().shape().dim_size() != 3) return;
  auto& parts = *first.mutable_tensor_type()->mutable_shape()->mutable_dim(2);
  if (parts.dim_value() == 2) parts.clear_dim_value();
}

class Context final : public onnx::InferenceContext {
 public:
  Context(const Node& node, const OnnxInferenceInputs& inputs)
      : node_(node), inputs_(inputs), data_(inputs.types.size()), outputs_(node.outputs.size()) {
    types_.reserve(inputs.types.size());
    for (const ValueType* type : inputs.types) types_.push_back(type != nullptr ? ToProto(*type) : onnx::TypeProto());
    if (!types_.empty()) AdaptType(node, types_[0]);
  }

  const onnx::AttributeProto* getAttribute(const std::string& name) const override {
    for (const onnx::AttributeProto& attribute : node_.op->onnx->proto.attribute()) {
      if (attribute.name() != name || (Has(0) && IsImpliedByShape(node_, name, *inputs_.types[0]))) continue;
      // As for the reductions, an empty list of axes is no list.
      return node_.Is("Squeeze") && attribute.ints().empty() ? nullptr : &attribute;
    }
    return nullptr;
  }
  size_t getNumInputs() const override { return types_.size(); }
  const onnx::TypeProto* getInputType(size_t index) const override { return Has(index) ? &types_[index] : nullptr; }
  const onnx::TensorProto* getInputData(size_t index) const override {
    if (!Has(index) || IsHidden(node_, index, inputs_)) return nullptr;
    if (!data_[index]) {
      if (const Tensor* tensor = inputs_.data(index)) {
        AdaptData(node_, index, *tensor, data_[index].emplace(ToProto(*tensor)));
      }
    }
    return data_[index] ? &*data_[index] : nullptr;
  }
  size_t getNumOutputs() const override { return outputs_.size(); }
  onnx::TypeProto* getOutputType(size_t index) override { return &outputs_.at(index); }
  bool hasOutput(size_t index) override { return index < outputs_.size() && node_.outputs[index] != kAbsent; }
  onnx::GraphInferencer* getGraphAttributeInferencer(const std::string& /*name*/) override { return nullptr; }
  const onnx::SparseTensorProto* getInputSparseData(size_t /*index*/) const override { return nullptr; }
  const onnx::TensorShapeProto* getSymbolicInput(size_t /*index*/) const override { return nullptr; }

  const std::vector<onnx::TypeProto>& outputs() const { return outputs_; }

 private:
  bool Has(size_t index) const { return index < types_.size() && inputs_.types[index] != nullptr; }

  const Node& node_;
  const OnnxInferenceInputs& inputs_;
  std::vector<onnx::TypeProto> types_;
  mutable std::vector<std::optional<onnx::TensorProto>> data_;
  std::vector<onnx::TypeProto> outputs_;
};

void KeepTypeAndRank(onnx::InferenceContext& context) {
  onnx::propagateShapeAndTypeFromFirstInput(context);
  if (!onnx::hasInputShape(context, 0)) return;
  for (auto& dim : *onnx::getOutputShape(context, 0)->mutable_dim()) dim.Clear();
}

// These rules take a dimension that is not known yet for a wrong one: the length of Resize's scales or sizes, and the
// batch of StringNormalizer.
bool MustWaitForShapes(const Node& node, const OnnxInferenceInputs& inputs) {
  const auto is_open = [&](size_t input) {
    return input < inputs.types.size() && inputs.types[input] != nullptr && !inputs.types[input]->has_static_shape();
  };
  return node.Is("Resize") ? is_open(2) || is_open(3) : node.Is("StringNormalizer") && is_open(0);
}

template <class T>
bool HasNoLength(const Tensor& start, const Tensor& limit, const Tensor& delta) {
  const T step = delta.elements<T>()[0];
  return step == 0 || std::isnan((limit.elements<T>()[0] - start.elements<T>()[0]) / step);
}

// For floats, Range's rule makes an empty output of these, for which no kernel would run.
void CheckRange(const OnnxInferenceInputs& inputs) {
  std::vector<Tensor> scalars;
  for (size_t input = 0; input < 3; ++input) {
    const Tensor* data = inputs.data(input);
    if (data == nullptr || data->size() != 1) return;
    scalars.push_back(IsNarrow(data->type) ? ChangeWidth(*data, DataType::kFloat32) : *data);
  }
  if (scalars[2].bytes().find_first_not_of('\0') == std::string_view::npos) Reject("delta is 0");
  const auto all_are = [&](DataType type) { return std::ranges::count(scalars, type, &Tensor::data_type) == 3; };
  if ((all_are(DataType::kFloat32) && HasNoLength<float>(scalars[0], scalars[1], scalars[2])) ||
      (all_are(DataType::kFloat64) && HasNoLength<double>(scalars[0], scalars[1], scalars[2]))) {
    Reject("delta is 0, or the number of steps is NaN");
  }
}

// Many first versions of an operator have no rule, and that of a later version fits them.
onnx::InferenceFunction RuleOf(const onnx::OpSchema& schema) {
  // Opset 22 wrote down what runtimes had always done: ceil_mode drops a last window that starts in the padding.
  constexpr int kPoolingClarified = 22;
  if (schema.since_version() < kPoolingClarified && schema.attributes().contains("ceil_mode"))
    return onnx::OpSchemaRegistry::Schema(schema.Name(), kPoolingClarified)->GetTypeAndShapeInferenceFunction();
  // Before opset 11 these two rules pass over an axis that is negative or out of range.
  constexpr int kAxesChecked = 11;
  if (schema.since_version() < kAxesChecked && (schema.Name() == "Squeeze" || schema.Name() == "Unsqueeze"))
    return onnx::OpSchemaRegistry::Schema(schema.Name(), kAxesChecked)->GetTypeAndShapeInferenceFunction();
  if (schema.has_type_and_shape_inference_function()) return schema.GetTypeAndShapeInferenceFunction();
  if (!schema.domain().empty()) return [](onnx::InferenceContext& /*context*/) {};
  // Its first version has a scale for each group, and the later rule wants one for each channel.
  if (schema.Name() == "GroupNormalization") return onnx::propagateShapeAndTypeFromFirstInput;
  const int newest = onnx::OpSchemaRegistry::Schema(schema.Name())->since_version();
  for (int version = schema.since_version() + 1; version <= newest; ++version) {
    const onnx::OpSchema& later = *onnx::OpSchemaRegistry::Schema(schema.Name(), version);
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

std::vector<ValueType> InferOnnx(const Node& node, const OnnxInferenceInputs& inputs) {
  const onnx::OpSchema& schema = *node.op->onnx->schema;
  Context context(node, inputs);
  try {
    if (node.Is("Range")) CheckRange(inputs);
    (MustWaitForShapes(node, inputs) ? KeepTypeAndRank : RuleOf(schema))(context);
    if (inputs.check_types) schema.CheckInputOutputType(context);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    const auto describe = [](const ValueType* type) { return type != nullptr ? ToString(*type) : "none"; };
    Reject("its inputs are ", Join(inputs.types, ", ", describe), ": ", WithoutTag(error.what()));
  }
  std::vector<ValueType> outputs;
  for (const onnx::TypeProto& proto : context.outputs()) {
    for (const auto& dim : proto.tensor_type().shape().dim()) {
      if (dim.dim_value() < 0) Reject("an output would have a dimension of ", dim.dim_value());
    }
    outputs.push_back(FromProto(proto));
  }
  CorrectInferred(node, inputs, outputs);
  return outputs;
}

}  // namespace mortise::host
