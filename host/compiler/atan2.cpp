#include "compiler/atan2.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <numbers>

#include "graph/elements.hpp"
#include "graph/narrow.hpp"
#include "ops/operators.hpp"

namespace mortise::host {
namespace {

struct Atan2 {
  ValueId y;
  ValueId x;
  ValueId zero;
};

class Atan2Matcher {
 public:
  Atan2Matcher(const Model& model, const std::vector<Node>& nodes) : model_(model) {
    for (const Node& node : nodes) node.ForEachOutput([&](ValueId id) { producers_[id] = &node; });
  }

  // a = Atan(y / x); Where(x < 0, Where(y > 0, a + pi, a - pi), a)
  std::optional<Atan2> Match(const Node& last) const {
    if (!last.Is("Where")) return std::nullopt;
    const ValueId angle = last.inputs[2];
    const Node* is_left = MadeBy(last.inputs[0], "Less");
    const Node* turned = MadeBy(last.inputs[1], "Where");
    const Node* atan = MadeBy(angle, "Atan");
    const Node* slope = atan != nullptr ? MadeBy(atan->inputs[0], "Div") : nullptr;
    if (is_left == nullptr || turned == nullptr || slope == nullptr) return std::nullopt;

    const ValueId y = slope->inputs[0];
    const ValueId x = slope->inputs[1];
    const Node* is_above = MadeBy(turned->inputs[0], "Greater");
    if (is_above == nullptr) is_above = MadeBy(turned->inputs[0], "GreaterOrEqual");
    const bool matches = HasOperands(is_left, x, 0) && HasOperands(is_above, y, 0) &&
                         HasOperands(MadeBy(turned->inputs[1], "Add"), angle, std::numbers::pi) &&
                         HasOperands(MadeBy(turned->inputs[2], "Sub"), angle, std::numbers::pi);
    return matches ? std::optional(Atan2{y, x, is_left->inputs[1]}) : std::nullopt;
  }

 private:
  const Node* Producer(ValueId id, std::string_view type) const {
    const auto found = producers_.find(id);
    return found != producers_.end() && found->second->Is(type) ? found->second : nullptr;
  }

  // A converter to float16 puts casts around the nodes that it leaves in float32.
  ValueId BeforeCasts(ValueId id) const {
    for (int depth = 0; depth < 3; ++depth) {
      const Node* cast = Producer(id, "Cast");
      if (cast != nullptr && IsFloatingPoint(static_cast<DataType>(cast->op->Int("to", 0)))) id = cast->inputs[0];
    }
    return id;
  }

  const Node* MadeBy(ValueId id, std::string_view type) const { return Producer(BeforeCasts(id), type); }

  bool HasOperands(const Node* binary, ValueId first, double second) const {
    if (binary == nullptr || BeforeCasts(binary->inputs[0]) != BeforeCasts(first)) return false;
    const std::optional<double> number = NumberOf(binary->inputs[1]);
    // This much covers the rounding of pi to bfloat16.
    return number && std::abs(*number - second) <= second * 4e-4;
  }

  // Exporters cast their constants to the type of the operands, and nothing has been folded yet.
  std::optional<double> NumberOf(ValueId id) const {
    for (int depth = 0; depth < 3 && !model_[id].constant; ++depth) {
      for (const char* type : {"Cast", "CastLike", "Identity"}) {
        if (const Node* conversion = Producer(id, type)) id = conversion->inputs[0];
      }
    }
    const std::optional<Tensor>& constant = model_[id].constant;
    if (!constant || !constant->data || !constant->type.is_plannable() || constant->size() != 1) return std::nullopt;
    const Tensor wide = IsNarrow(constant->type) ? ChangeWidth(*constant, DataType::kFloat32) : *constant;
    if (wide.data_type() == DataType::kFloat32) return wide.elements<float>()[0];
    if (wide.data_type() == DataType::kFloat64) return wide.elements<double>()[0];
    if (wide.data_type() == DataType::kInt64) return static_cast<double>(wide.elements<int64_t>()[0]);
    return std::nullopt;
  }

  const Model& model_;
  boost::unordered_flat_map<ValueId, const Node*> producers_;
};

// Appends `last`, and after it the nodes that correct its result where an operand is zero.
void AppendCorrected(Model& model, Node last, const Atan2& atan2, std::vector<Node>& nodes) {
  const ValueId result = last.outputs[0];
  const Node like{.name = last.name, .origins = last.origins};
  const auto new_value = [&](const char* role) { return model.AddValue(model[result].name + "/" + role); };
  const auto append = [&](const char* type, std::vector<ValueId> inputs, ValueId output) {
    Node& node = nodes.emplace_back(like);
    node.op = MakeOnnxOperator(type, 16, {});
    node.inputs = std::move(inputs);
    node.outputs = {output};
    return output;
  };
  const ValueId exported = last.outputs[0] = new_value("as exported");
  nodes.push_back(std::move(last));
  const ValueId zero = append("CastLike", {atan2.zero, atan2.y}, new_value("zero"));
  // The reciprocal shows the sign of a zero, and y itself that of an infinity.
  const ValueId inverse = append("Reciprocal", {atan2.y}, new_value("inverse of y"));
  const ValueId signed_like_y = append("Add", {atan2.y, inverse}, new_value("has the sign of y"));
  const ValueId is_upper = append("Greater", {signed_like_y, zero}, new_value("is in the upper half"));
  const ValueId magnitude = append("Abs", {exported}, new_value("magnitude"));
  const ValueId negated = append("Neg", {magnitude}, new_value("negated"));
  const ValueId angle = append("Where", {is_upper, magnitude, negated}, new_value("with the sign of y"));
  const ValueId is_y_zero = append("Equal", {atan2.y, zero}, new_value("y is zero"));
  const ValueId is_x_zero = append("Equal", {atan2.x, zero}, new_value("x is zero"));
  const ValueId is_origin = append("And", {is_y_zero, is_x_zero}, new_value("is the origin"));
  append("Where", {is_origin, append("CastLike", {zero, angle}, new_value("no angle")), angle}, result);
}

}  // namespace

void CorrectExportedAtan2(Model& model, std::vector<Node>& nodes) {
  if (std::ranges::none_of(nodes, [](const Node& node) { return node.Is("Atan"); })) return;
  const Atan2Matcher matcher(model, nodes);
  std::vector<std::optional<Atan2>> matches(nodes.size());
  std::ranges::transform(nodes, matches.begin(), [&](const Node& node) { return matcher.Match(node); });

  std::vector<Node> rewritten;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (matches[i]) {
      AppendCorrected(model, std::move(nodes[i]), *matches[i], rewritten);
    } else {
      rewritten.push_back(std::move(nodes[i]));
    }
  }
  nodes = std::move(rewritten);
}

}  // namespace mortise::host
