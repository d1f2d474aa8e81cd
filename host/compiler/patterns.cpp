#include "compiler/patterns.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "graph/attributes.hpp"
#include "graph/narrow.hpp"
#include "mortise/bytes.hpp"
#include "ops/operators.hpp"

namespace mortise::host {
namespace {

// Walks backwards from a pattern's last node. Every method passes a null node or an absent value through.
class Matcher {
 public:
  Matcher(const Model& model, const Edges& edges) : model_(model), edges_(edges) {}

  // x * (1 + erf(x / sqrt 2)) * 0.5, with the three factors in any order, or likewise with erf's approximation by tanh.
  std::optional<Match> Gelu(const Node& last) const {
    if (!last.Is("Mul")) return std::nullopt;
    for (size_t side = 0; side < 2; ++side) {
      const Node* inner = MadeBy(last.inputs[side], "Mul");
      if (inner == nullptr) continue;
      std::array factors{inner->inputs[0], inner->inputs[1], last.inputs[1 - side]};
      std::ranges::sort(factors);
      do {
        const auto [x, half, sum] = factors;
        if (!IsNear(half, 0.5F)) continue;
        const Node* add = MadeBy(sum, "Add");
        const ValueId curve = OtherThan(add, 1.0F);
        std::optional<Match> match = ExactCurve(curve, x).or_else([&] { return TanhCurve(curve, x); });
        if (!match) continue;
        match->parts.append_range(std::array{add, inner, &last});
        if (KeepsRank(match->parts, x)) return match;
      } while (std::ranges::next_permutation(factors).found);
    }
    return std::nullopt;
  }

  // d = x - mean(x); d / sqrt(mean(d * d) + epsilon) * scale + bias, over the last axis.
  std::optional<Match> LayerNormalization(const Node& last) const {
    if (!last.Is("Add")) return std::nullopt;
    const auto [scaled, bias] = ConstantLast(&last);
    const Node* multiply = MadeBy(scaled, "Mul");
    const auto [normalized, scale] = ConstantLast(multiply);
    const Node* divide = MadeBy(normalized, "Div");
    if (divide == nullptr) return std::nullopt;
    const Node* center = MadeBy(divide->inputs[0], "Sub");
    const Node* root = MadeBy(divide->inputs[1], "Sqrt");
    if (center == nullptr || root == nullptr) return std::nullopt;
    const ValueId x = center->inputs[0];
    const Node* mean = MeanOfLastAxis(center->inputs[1]);
    const Node* add = MadeBy(root->inputs[0], "Add");
    const auto [spread, epsilon] = ConstantLast(add);
    const Node* variance = MeanOfLastAxis(spread);
    if (mean == nullptr || mean->inputs[0] != x || variance == nullptr || !Scalar(epsilon)) return std::nullopt;
    const Node* square = Squares(variance->inputs[0], center->outputs[0]);
    if (square == nullptr || !SpansLastAxis(scale, x) || !SpansLastAxis(bias, x)) return std::nullopt;
    return Match{MakeOnnxOperator("LayerNormalization", 17, {FloatAttr("epsilon", *Scalar(epsilon))}),
                 {x, scale, bias},
                 {mean, center, square, variance, add, root, divide, multiply, &last}};
  }

 private:
  // Before opset 7 the binary operators broadcast by other rules.
  const Node* MadeBy(ValueId id, const char* type) const {
    const Node* node = edges_.Producer(id);
    if (node == nullptr || !node->Is(type) || node->store != kUnplaced) return nullptr;
    return node->op->Int("broadcast", 0) == 0 ? node : nullptr;
  }

  bool IsConstant(ValueId id) const { return id != kAbsent && model_[id].constant; }

  std::optional<float> Scalar(ValueId id) const {
    if (!IsConstant(id)) return std::nullopt;
    const Tensor& tensor = *model_[id].constant;
    if (!tensor.type.is_plannable() || tensor.size() != 1 || tensor.shape().size() > 1) return std::nullopt;
    if (tensor.data_type() == DataType::kInt64) return static_cast<float>(tensor.elements<int64_t>()[0]);
    return tensor.data_type() == DataType::kFloat32 ? std::optional(tensor.elements<float>()[0]) : std::nullopt;
  }

  // Exporters round the square root of 2 to a float, or to a few decimal digits more than that. A float16 or bfloat16
  // model has the nearest number that its type can hold.
  bool IsNear(ValueId id, float wanted) const {
    const std::optional<float> value = Scalar(id);
    if (!value) return false;
    if (std::abs(*value - wanted) <= 1e-6F * wanted) return true;
    const Value& declared = model_[Declared(model_, id)];
    if (!IsNarrow(declared.type)) return false;
    const Tensor nearest = ChangeWidth(Tensor::Scalar(DataType::kFloat32, wanted), declared.type.data_type);
    return ChangeWidth(nearest, DataType::kFloat32).elements<float>()[0] == *value;
  }

  // A constant of shape [1] makes a vector of a scalar, which the whole operator would not.
  bool KeepsRank(const std::vector<const Node*>& parts, ValueId x) const {
    if (LeastRank(x) > 0) return true;
    const auto is_vector = [&](ValueId id) { return IsConstant(id) && !model_[id].constant->shape().empty(); };
    return std::ranges::none_of(parts, [&](const Node* part) { return std::ranges::any_of(part->inputs, is_vector); });
  }

  size_t LeastRank(ValueId id) const { return model_[id].type.shape ? model_[id].type.shape->size() : 0; }

  std::pair<ValueId, ValueId> ConstantLast(const Node* binary) const {
    if (binary == nullptr) return {kAbsent, kAbsent};
    const bool swap = IsConstant(binary->inputs[0]);
    return {binary->inputs[swap ? 1 : 0], binary->inputs[swap ? 0 : 1]};
  }

  ValueId OtherThan(const Node* binary, float constant) const {
    const auto [other, scalar] = ConstantLast(binary);
    return IsNear(scalar, constant) ? other : kAbsent;
  }

  const Node* ScalesByRootHalf(ValueId id, ValueId x) const {
    constexpr float kRootTwo = std::numbers::sqrt2_v<float>;
    const Node* divide = MadeBy(id, "Div");
    if (divide != nullptr) return divide->inputs[0] == x && IsNear(divide->inputs[1], kRootTwo) ? divide : nullptr;
    const Node* multiply = MadeBy(id, "Mul");
    return OtherThan(multiply, 1 / kRootTwo) == x ? multiply : nullptr;
  }

  // erf(x / sqrt 2)
  std::optional<Match> ExactCurve(ValueId id, ValueId x) const {
    const Node* erf = MadeBy(id, "Erf");
    const Node* scale = erf != nullptr ? ScalesByRootHalf(erf->inputs[0], x) : nullptr;
    if (scale == nullptr) return std::nullopt;
    return Match{MakeOnnxOperator("Gelu", 20, {}), {x}, {scale, erf}};
  }

  // tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))
  std::optional<Match> TanhCurve(ValueId id, ValueId x) const {
    const Node* tanh = MadeBy(id, "Tanh");
    const Node* scale = tanh != nullptr ? MadeBy(tanh->inputs[0], "Mul") : nullptr;
    const Node* add = MadeBy(OtherThan(scale, std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>), "Add");
    if (add == nullptr || !std::ranges::contains(add->inputs, x)) return std::nullopt;
    const Node* weight = MadeBy(add->inputs[add->inputs[0] == x ? 1 : 0], "Mul");
    std::vector<const Node*> parts = Cubes(OtherThan(weight, 0.044715F), x);
    if (parts.empty()) return std::nullopt;
    parts.append_range(std::array{weight, add, scale, tanh});
    const Attribute attribute{
        "approximate", MORTISE_ATTRIBUTE_STRING,
        Tensor::FromBytes({DataType::kString, Shape()}, PackStrings(std::array{std::string_view("tanh")}))};
    return Match{MakeOnnxOperator("Gelu", 20, {attribute}), {x}, std::move(parts)};
  }

  // The nodes that make x^3, if any do.
  std::vector<const Node*> Cubes(ValueId id, ValueId x) const {
    const Node* power = MadeBy(id, "Pow");
    if (power != nullptr && power->inputs[0] == x && Scalar(power->inputs[1]) == 3.0F) return {power};
    const Node* multiply = MadeBy(id, "Mul");
    if (multiply == nullptr || !std::ranges::contains(multiply->inputs, x)) return {};
    const Node* square = Squares(multiply->inputs[multiply->inputs[0] == x ? 1 : 0], x);
    if (square == nullptr) return {};
    return {square, multiply};
  }

  const Node* Squares(ValueId id, ValueId x) const {
    if (const Node* power = MadeBy(id, "Pow")) {
      return power->inputs[0] == x && Scalar(power->inputs[1]) == 2.0F ? power : nullptr;
    }
    const Node* multiply = MadeBy(id, "Mul");
    return multiply != nullptr && multiply->inputs == std::vector{x, x} ? multiply : nullptr;
  }

  const Node* MeanOfLastAxis(ValueId id) const {
    const Node* mean = MadeBy(id, "ReduceMean");
    if (mean == nullptr || mean->op->Int("keepdims", 1) == 0) return nullptr;
    Span<const int64_t> axes = mean->op->Ints("axes");
    if (mean->inputs.size() > 1 && IsConstant(mean->inputs[1])) {
      axes = model_[mean->inputs[1]].constant->elements<int64_t>();
    }
    const std::optional<Shape>& shape = model_[mean->inputs[0]].type.shape;
    return axes.size() == 1 && (axes[0] == -1 || (shape && axes[0] == std::ssize(*shape) - 1)) ? mean : nullptr;
  }

  // An open axis may turn out to be 1, which the weights would broadcast and LayerNormalization would not.
  bool SpansLastAxis(ValueId weights, ValueId x) const {
    if (!IsConstant(weights) || model_[weights].constant->shape().size() != 1) return false;
    return LeastRank(x) > 0 && model_[x].type.shape->back() == model_[weights].constant->shape()[0];
  }

  const Model& model_;
  const Edges& edges_;
};

}  // namespace

std::optional<Match> MatchPattern(const Model& model, const Edges& edges, const Node& last) {
  if (last.store != kUnplaced || last.op->Int("broadcast", 0) != 0) return std::nullopt;
  const Matcher matcher(model, edges);
  std::optional<Match> match = matcher.Gelu(last).or_else([&] { return matcher.LayerNormalization(last); });
  if (match && edges.Escaping(match->parts) != last.outputs) return std::nullopt;
  return match;
}

}  // namespace mortise::host
