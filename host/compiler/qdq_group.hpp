// One float operator with the DequantizeLinear of its inputs and the QuantizeLinear of its output, and the nodes that
// would replace them.
#pragma once

#include <optional>
#include <vector>

#include "compiler/compilation.hpp"
#include "compiler/edges.hpp"
#include "graph/attributes.hpp"

namespace mortise::host {

// Bytes or int32s, with constant quantisation parameters: one pair for the tensor, or one for each position on an axis.
struct QuantizedValue {
  const Node* converter;
  ValueId codes;
  DataType type;
  std::vector<float> scales;
  std::vector<int32_t> zero_points;  // As many as there are scales.
  size_t axis = 0;

  bool is_per_tensor() const { return scales.size() == 1; }
  bool is_bytes() const { return type != DataType::kInt32; }
};

class QdqGroup {
 public:
  // `quantize` may be null. If not, it reads the operator's output, perhaps through `clamp`, a Relu or Clip.
  QdqGroup(const Compilation& compilation, const Edges& edges, const Node& op, const Node* clamp, const Node* quantize);

  const Node& node() const { return op_; }
  const Model& model() const { return model_; }

  // Nothing unless it is dequantised from bytes. Only with an axis, which may count from the end, is it per channel.
  std::optional<QuantizedValue> Input(size_t index, std::optional<int64_t> axis = std::nullopt);
  // Nothing unless it is quantised to bytes, per tensor.
  const std::optional<QuantizedValue>& output() const { return output_; }

  // The rest adds values to the model.
  ValueId AddConstant(Tensor tensor);
  ValueId Scale(const QuantizedValue& value);
  ValueId ZeroPoint(const QuantizedValue& value);
  // The three operands of a QLinear operator, and the two for its output.
  std::vector<ValueId> Operands(const QuantizedValue& value);
  std::vector<ValueId> OutputOperands();
  // An input in units of x's scale times the weights'. kAbsent if there is none, and nothing if those are too coarse.
  std::optional<ValueId> IntegerBias(size_t index, const QuantizedValue& x, const QuantizedValue& weights,
                                     size_t count);
  // Nothing unless it is a constant.
  std::optional<ValueId> Transposed(ValueId matrix);

  // Returns its output.
  ValueId AddNode(std::shared_ptr<const Operator> op, std::vector<ValueId> inputs);
  // The nodes added, the last of which now makes what the group made.
  std::vector<Node> Finish();

 private:
  std::optional<QuantizedValue> Read(const Node& converter, ValueId codes) const;
  std::optional<QuantizedValue> Dequantized(size_t index) const;
  void AddClamp();

  const Compilation& compilation_;
  Model& model_;
  const Edges& edges_;
  const Node& op_;
  const Node* clamp_;
  std::optional<QuantizedValue> output_;
  std::vector<const Node*> absorbed_;
  std::vector<Node> nodes_;
};

// The bounds of a Relu, or of a Clip whose bounds are constants.
std::optional<std::pair<float, float>> BoundsOfClamp(const Model& model, const Node& node);

}  // namespace mortise::host
