#include "compiler/qdq_group.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler/fold.hpp"
#include "compiler/infer.hpp"
#include "graph/elements.hpp"
#include "ops/operators.hpp"

namespace mortise::host {
namespace {

// The first version of each of these operators that has the types needed.
constexpr int kOpsetOfSteps = 13;

const Tensor* ConstantAt(const Model& model, const Node& node, size_t input) {
  if (input >= node.inputs.size() || node.inputs[input] == kAbsent) return nullptr;
  const std::optional<Tensor>& constant = model[node.inputs[input]].constant;
  return constant && constant->data ? &*constant : nullptr;
}

bool HasInput(const Node& node, size_t input) { return input < node.inputs.size() && node.inputs[input] != kAbsent; }

std::vector<int32_t> IntegersOf(const Tensor& tensor) {
  if (tensor.data_type() == DataType::kInt8) return {std::from_range, tensor.elements<int8_t>()};
  if (tensor.data_type() == DataType::kUint8) return {std::from_range, tensor.elements<uint8_t>()};
  return tensor.elements<int32_t>().ToVector();
}

Tensor TensorOfIntegers(DataType type, Shape shape, const std::vector<int32_t>& numbers) {
  std::string bytes;
  for (const int32_t number : numbers) AppendElement(bytes, type, int64_t{number});
  return Tensor::FromBytes({type, std::move(shape)}, std::move(bytes));
}

Shape ShapeOfParameters(const QuantizedValue& value) {
  return value.is_per_tensor() ? Shape() : Shape{std::ssize(value.scales)};
}

template <class T>
T ForChannel(const std::vector<T>& parameters, size_t channel) {
  return parameters[parameters.size() == 1 ? 0 : channel];
}

}  // namespace

std::optional<std::pair<float, float>> BoundsOfClamp(const Model& model, const Node& node) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (node.Is("Relu")) return std::pair(0.0F, kInfinity);
  if (!node.Is("Clip")) return std::nullopt;
  std::array bounds{node.op->Float("min", -kInfinity), node.op->Float("max", kInfinity)};
  for (const size_t input : {1, 2}) {
    if (!HasInput(node, input)) continue;
    const Tensor* bound = ConstantAt(model, node, input);
    if (bound == nullptr || bound->data_type() != DataType::kFloat32 || bound->size() != 1) return std::nullopt;
    bounds[input - 1] = bound->elements<float>()[0];
  }
  return bounds[0] <= bounds[1] ? std::optional(std::pair(bounds[0], bounds[1])) : std::nullopt;
}

QdqGroup::QdqGroup(const Compilation& compilation, const Edges& edges, const Node& op, const Node* clamp,
                   const Node* quantize)
    : compilation_(compilation), model_(compilation.model), edges_(edges), op_(op), clamp_(clamp), absorbed_{&op} {
  if (quantize == nullptr) return;
  output_ = Read(*quantize, quantize->outputs[0]);
  if (output_ && (!output_->is_bytes() || !output_->is_per_tensor())) output_.reset();
  if (clamp != nullptr) absorbed_.push_back(clamp);
  absorbed_.push_back(quantize);
}

std::optional<QuantizedValue> QdqGroup::Read(const Node& converter, ValueId codes) const {
  using enum DataType;
  const auto is_float32 = [&](const char* type) {
    return converter.op->Int(type, 0) == 0 || converter.op->Int(type, 0) == MORTISE_FLOAT32;
  };
  const bool quantizes = codes == converter.outputs[0];
  if (converter.op->Int("block_size", 0) != 0 || !is_float32(quantizes ? "precision" : "output_dtype"))
    return std::nullopt;
  const Tensor* scale = ConstantAt(model_, converter, 1);
  const Tensor* zero_point = ConstantAt(model_, converter, 2);
  const ValueType& type = model_[codes].type;
  if (!std::ranges::contains(std::array{kInt8, kUint8, kInt32}, type.data_type) || scale == nullptr ||
      scale->data_type() != kFloat32 || scale->shape().size() > 1 || scale->size() == 0)
    return std::nullopt;
  if (HasInput(converter, 2) && (zero_point == nullptr || zero_point->size() != scale->size())) return std::nullopt;
  QuantizedValue value{&converter, codes, type.data_type, scale->elements<float>().ToVector(),
                       zero_point != nullptr ? IntegersOf(*zero_point) : std::vector<int32_t>(scale->size())};
  // The products of a few such scales neither overflow nor vanish.
  if (!std::ranges::all_of(value.scales, [](float each) { return each > 0x1p-60F && each < 0x1p40F; }))
    return std::nullopt;
  if (value.is_per_tensor()) return value;
  if (!type.shape) return std::nullopt;
  const int64_t axis = converter.op->Int("axis", 1);
  value.axis = static_cast<size_t>(axis < 0 ? axis + std::ssize(*type.shape) : axis);
  const bool fits = value.axis < type.shape->size() && std::cmp_equal((*type.shape)[value.axis], scale->size());
  return fits ? std::optional(std::move(value)) : std::nullopt;
}

std::optional<QuantizedValue> QdqGroup::Dequantized(size_t index) const {
  if (!HasInput(op_, index) || model_[op_.inputs[index]].is_visible) return std::nullopt;
  const Node* converter = edges_.Producer(op_.inputs[index]);
  if (converter == nullptr || !converter->Is("DequantizeLinear")) return std::nullopt;
  return Read(*converter, converter->inputs[0]);
}

std::optional<QuantizedValue> QdqGroup::Input(size_t index, std::optional<int64_t> axis) {
  std::optional<QuantizedValue> value = Dequantized(index);
  if (!value || !value->is_bytes()) return std::nullopt;
  if (!value->is_per_tensor()) {
    const int64_t rank = std::ssize(*model_[value->codes].type.shape);
    if (!axis || std::cmp_not_equal(value->axis, *axis < 0 ? *axis + rank : *axis)) return std::nullopt;
  }
  absorbed_.push_back(value->converter);
  return value;
}

ValueId QdqGroup::AddConstant(Tensor tensor) {
  const ValueId id = model_.AddValue(StrCat(op_.name, "/constant_", model_.values.size()));
  model_[id].type = tensor.type;
  model_[id].constant = std::move(tensor);
  return id;
}

ValueId QdqGroup::Scale(const QuantizedValue& value) {
  return AddConstant(Tensor::Of<float>(DataType::kFloat32, ShapeOfParameters(value), value.scales));
}

ValueId QdqGroup::ZeroPoint(const QuantizedValue& value) {
  return AddConstant(TensorOfIntegers(value.type, ShapeOfParameters(value), value.zero_points));
}

std::vector<ValueId> QdqGroup::Operands(const QuantizedValue& value) {
  return {value.codes, Scale(value), ZeroPoint(value)};
}

std::vector<ValueId> QdqGroup::OutputOperands() { return {Scale(*output_), ZeroPoint(*output_)}; }

// Quantisers give a bias just these units. One that they left in float is rounded, if the output hardly notices.
std::optional<ValueId> QdqGroup::IntegerBias(size_t index, const QuantizedValue& x, const QuantizedValue& weights,
                                             size_t count) {
  if (!HasInput(op_, index)) return kAbsent;
  const std::optional<QuantizedValue> quantized = Dequantized(index);
  const Tensor* stored = quantized ? ConstantAt(model_, *quantized->converter, 0) : ConstantAt(model_, op_, index);
  if (stored == nullptr || stored->size() != count || (count > 1 && std::cmp_not_equal(stored->shape().back(), count)))
    return std::nullopt;
  const std::vector<int32_t> codes = quantized ? IntegersOf(*stored) : std::vector<int32_t>();
  std::vector<int32_t> bias(count);
  for (size_t i = 0; i < count; ++i) {
    const double unit = x.scales[0] * ForChannel(weights.scales, i);
    const double wanted = quantized ? (static_cast<double>(codes[i]) - ForChannel(quantized->zero_points, i)) *
                                          ForChannel(quantized->scales, i)
                                    : stored->elements<float>()[i];
    const double rounded = std::nearbyint(wanted / unit);
    const double allowed = std::max(0x1p-22 * std::abs(wanted), output_ ? output_->scales[0] / 32.0 : 0);
    if (!(std::abs(rounded) <= 0x1p30) || std::abs(rounded * unit - wanted) > allowed) return std::nullopt;
    bias[i] = static_cast<int32_t>(rounded);
  }
  if (quantized) absorbed_.push_back(quantized->converter);
  return AddConstant(Tensor::Of<int32_t>(DataType::kInt32, {std::ssize(bias)}, bias));
}

std::optional<ValueId> QdqGroup::Transposed(ValueId matrix) {
  const ValueId result = AddNode(MakeOnnxOperator("Transpose", kOpsetOfSteps, {}), {matrix});
  const bool is_folded = TryFold(compilation_, nodes_.back());
  nodes_.pop_back();
  return is_folded ? std::optional(result) : std::nullopt;
}

ValueId QdqGroup::AddNode(std::shared_ptr<const Operator> op, std::vector<ValueId> inputs) {
  while (inputs.back() == kAbsent) inputs.pop_back();
  const ValueId output = model_.AddValue(StrCat(op_.name, "/", op->type));
  const Node& node = nodes_.emplace_back(op_.name, std::move(op), std::move(inputs), std::vector{output}, op_.origins);
  TypeMap types;
  InferNode(model_, compilation_.stores, node, types, [](ValueId /*id*/) { return nullptr; });
  model_[output].type = std::move(types[output]);
  return output;
}

// Quantising keeps the order of numbers, so it may come first. Most often its own limits then do all the clamping.
void QdqGroup::AddClamp() {
  const int32_t lowest = output_->type == DataType::kInt8 ? -128 : 0;
  const int32_t highest = lowest + 255;
  const auto code_of = [&](float bound) {
    const float code = std::nearbyint(bound / output_->scales[0]) + static_cast<float>(output_->zero_points[0]);
    return static_cast<int32_t>(std::clamp(code, static_cast<float>(lowest), static_cast<float>(highest)));
  };
  const auto [low, high] = *BoundsOfClamp(model_, *clamp_);
  if (code_of(low) == lowest && code_of(high) == highest) return;
  const auto bound = [&](float number) { return AddConstant(TensorOfIntegers(output_->type, {}, {code_of(number)})); };
  AddNode(MakeOnnxOperator("Clip", kOpsetOfSteps, {}), {nodes_.back().outputs[0], bound(low), bound(high)});
  nodes_.back().name = clamp_->name;
  nodes_.back().origins.append_range(clamp_->origins);
}

std::vector<Node> QdqGroup::Finish() {
  if (clamp_ != nullptr) AddClamp();
  nodes_.back().outputs = {output_ ? output_->codes : op_.outputs[0]};
  Node& first = nodes_.front();
  for (const Node* part : absorbed_) {
    for (const size_t origin : part->origins) {
      if (!std::ranges::contains(first.origins, origin)) first.origins.push_back(origin);
    }
    for (const Refusal& refusal : part->refusals) AddRefusal(first, refusal);
  }
  return std::move(nodes_);
}

}  // namespace mortise::host
