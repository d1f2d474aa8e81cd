// The types and shapes of one node's outputs.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "graph/graph.hpp"

namespace mortise::host {

struct KnownInputs {
  // Null for an absent input.
  std::vector<const ValueType*> types;
  // Called only for the inputs whose values decide a shape. Returns null if the value is not known.
  std::function<const Tensor*(size_t input)> data;
  bool check_types = false;
};

// One type for each output, as far as it can be known. Needs HasSchema. Throws if the inputs do not suit the operator.
std::vector<ValueType> InferOutputs(const Node& node, const KnownInputs& inputs);

// A node as its shape rule sees it. The rules of ONNX's operators apply libonnx's, and guard or correct it.
class Inference {
 public:
  Inference(const Node& node, const KnownInputs& inputs);

  const Operator& op() const { return *node_.op; }
  // These are null if the input is absent, or if its rank or its value is not known.
  const ValueType* TypeOf(size_t input) const;
  const Shape* ShapeOf(size_t input) const;
  const Tensor* DataOf(size_t input) const;

  // Sets the outputs by the schema's rule, or by that of `opset` if the node's version is older.
  void ApplySchemaRule(int opset = 0);
  // Some of libonnx's rules reject operands that their operators allow. These change what it is shown.
  void ShowType(size_t input, ValueType type) { shown_types_.emplace_back(input, std::move(type)); }
  void ShowData(size_t input, std::optional<Tensor> data) { shown_data_.emplace_back(input, std::move(data)); }
  void HideAttribute(std::string_view name) { hidden_attributes_.push_back(name); }

  std::vector<ValueType> outputs;

 private:
  friend std::vector<ValueType> InferOutputs(const Node& node, const KnownInputs& inputs);
  class Context;

  void InferByDecomposing();
  void CheckTypes();

  const Node& node_;
  const KnownInputs& inputs_;
  std::vector<std::pair<size_t, ValueType>> shown_types_;
  std::vector<std::pair<size_t, std::optional<Tensor>>> shown_data_;
  std::vector<std::string_view> hidden_attributes_;
  bool has_checked_types_ = false;
};

using ShapeRule = void(Inference& node);

// The first output is of the first input's type and shape.
ShapeRule LikeFirstInput;
// The same, except that only the rank of the shape is known.
ShapeRule RankOfFirstInput;

}  // namespace mortise::host
