#include "graph/onnx/corrections.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace mortise::host {
namespace {

// Null unless the input is given and its rank is known.
const Shape* InputShape(const OnnxInferenceInputs& inputs, size_t input) {
  const ValueType* type = input < inputs.types.size() ? inputs.types[input] : nullptr;
  return type != nullptr && type->shape ? &*type->shape : nullptr;
}

// Older versions of the rule give up without the shape's values, though its length is the rank.
void CorrectReshape(const OnnxInferenceInputs& inputs, std::optional<Shape>& output) {
  const Shape* of_shape = InputShape(inputs, 1);
  if (!output && of_shape != nullptr && of_shape->size() == 1 && (*of_shape)[0] > 0 && (*of_shape)[0] <= kMaxRank) {
    output.emplace((*of_shape)[0], MORTISE_UNKNOWN);
  }
}

void CorrectTransposedConv(const Operator& op, const Shape& input, Shape& output) {
  // The rule stops at the first axis on which output_shape is smaller than the input.
  if (const Span<const int64_t> asked = op.Ints("output_shape"); !asked.empty()) {
    if (output.size() < 2 || output.size() >= input.size() || asked.size() + 2 != input.size()) return;
    if (std::ranges::min(asked) < 0) Reject("output_shape is ", asked, "; wanted no negative size");
    output.resize(2);
    output.append_range(asked);
    return;
  }
  // With SAME padding the standard makes the output `strides` times the input, but its rule adds output_padding.
  if (!op.String("auto_pad").contains("SAME") || input.size() != output.size()) return;
  const Span<const int64_t> strides = op.Ints("strides");
  for (size_t axis = 2; axis < output.size(); ++axis) {
    const int64_t stride = axis - 2 < strides.size() ? strides[axis - 2] : 1;
    if (output[axis] > 0) output[axis] = std::min(output[axis], input[axis] * stride);
  }
}

// The rule's division rounds towards zero, which makes one output of a kernel that overhangs by less than a stride.
void CheckKernelFits(const Operator& op, const Shape& image, const Shape* weights) {
  if (weights == nullptr || weights->size() != image.size() || op.String("auto_pad").contains("SAME")) return;
  const auto listed = [&](const char* name, size_t index, int64_t fallback) -> double {
    const Span<const int64_t> values = op.Ints(name);
    return static_cast<double>(index < values.size() ? values[index] : fallback);
  };
  for (size_t axis = 2; axis < image.size(); ++axis) {
    if (image[axis] < 0 || (*weights)[axis] < 0) continue;
    const double reach = static_cast<double>((*weights)[axis] - 1) * listed("dilations", axis - 2, 1) + 1;
    const double pads = listed("pads", axis - 2, 0) + listed("pads", image.size() - 2 + axis - 2, 0);
    if (reach > static_cast<double>(image[axis]) + pads) {
      Reject("a kernel of shape ", *weights, " does not fit axis ", axis, " of an image of shape ", image,
             " with its padding");
    }
  }
}

// The float32 nearest to 0.7 is below it, so the rule's exact product makes 447 of 640. Runtimes round that to 448.
void CorrectScaled(const Operator& op, const OnnxInferenceInputs& inputs, const Shape& input, Shape& output) {
  const size_t position = op.version < 11 ? 1 : 2;
  const Tensor* scales = InputShape(inputs, position) != nullptr ? inputs.data(position) : op.Find("scales");
  if (scales == nullptr || scales->data_type() != DataType::kFloat32 || input.size() != output.size()) return;
  const Span<const int64_t> axes = op.Ints("axes");
  for (size_t i = 0; i < scales->size(); ++i) {
    const size_t axis = i >= axes.size() ? i : static_cast<size_t>(axes[i] + (axes[i] < 0 ? std::ssize(input) : 0));
    const float scale = scales->elements<float>()[i];
    if (axis >= output.size() || output[axis] < 0 || std::trunc(scale) == scale) continue;
    const auto next = static_cast<double>(output[axis]) + 1;
    if (static_cast<float>(static_cast<double>(input[axis]) * scale) == next) ++output[axis];
  }
}

// The axis that the letter at `position` of an Einsum's term stands for. Those after an ellipsis count from the end.
size_t AxisOfLetter(std::string_view term, size_t position, size_t rank) {
  return position < term.find('.') ? position : rank - (term.size() - position);
}

// The rule takes each label's size from the first operand that has it, though a 1 there broadcasts.
void CorrectEinsum(const Operator& op, const OnnxInferenceInputs& inputs, Shape& output) {
  std::string equation(op.String("equation"));
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  if (arrow == std::string::npos) return;
  const std::string result = equation.substr(arrow + 2);
  equation.resize(arrow);
  for (const auto& [input, letters] : std::views::split(equation, ',') | std::views::enumerate) {
    const std::string_view term(letters);
    const Shape* shape = InputShape(inputs, input);
    for (size_t i = 0; shape != nullptr && i < term.size(); ++i) {
      if (term[i] == '.' || !result.contains(term[i])) continue;
      const size_t from = AxisOfLetter(term, i, shape->size());
      const size_t to = AxisOfLetter(result, result.find(term[i]), output.size());
      if (from < shape->size() && to < output.size() && output[to] == 1) output[to] = (*shape)[from];
    }
  }
}

// The rule has checked the axis.
void CorrectTopZero(const Operator& op, const Shape& input, std::vector<ValueType>& outputs) {
  const int64_t axis = op.Int("axis", -1);
  for (ValueType& output : outputs) output.shape.emplace(input).at(axis < 0 ? axis + std::ssize(input) : axis) = 0;
}

}  // namespace

bool TakesTopZero(const Node& node, const OnnxInferenceInputs& inputs) {
  const Tensor* k = node.Is("TopK") && inputs.types.size() > 1 ? inputs.data(1) : nullptr;
  return k != nullptr && k->data_type() == DataType::kInt64 && k->size() == 1 && k->elements<int64_t>()[0] == 0;
}

bool IsImpliedByShape(const Node& node, std::string_view attribute, const ValueType& first_input) {
  return attribute.ends_with("_num_heads") && node.Is("Attention") && first_input.shape &&
         first_input.shape->size() == 4;
}

void CorrectInferred(const Node& node, const OnnxInferenceInputs& inputs, std::vector<ValueType>& outputs) {
  if (node.Is("Reshape")) CorrectReshape(inputs, outputs[0].shape);
  const Shape* input = InputShape(inputs, 0);
  if (input == nullptr || outputs.empty() || !outputs[0].shape) return;
  Shape& output = *outputs[0].shape;
  if (node.Is("Conv") || node.Is("ConvInteger") || node.Is("DeformConv") || node.Is("QLinearConv"))
    CheckKernelFits(*node.op, *input, InputShape(inputs, node.Is("QLinearConv") ? 3 : 1));
  if (node.Is("ConvTranspose")) CorrectTransposedConv(*node.op, *input, output);
  if (node.Is("Resize") || node.Is("Upsample")) CorrectScaled(*node.op, inputs, *input, output);
  if (TakesTopZero(node, inputs)) CorrectTopZero(*node.op, *input, outputs);
  if (node.Is("Einsum")) CorrectEinsum(*node.op, inputs, output);
}

}  // namespace mortise::host
