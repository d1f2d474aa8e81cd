#include "compiler/qdq.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "compiler/qdq_group.hpp"
#include "ops/operators.hpp"

namespace mortise::host {
namespace {

constexpr const char* kMicrosoft = "com.microsoft";

struct QuantizedForm;

// Adds nodes to the group, of which the first is the quantised operator. False if the group is not of that form.
using FormWriter = bool(QdqGroup& group, const QuantizedForm& form);

struct QuantizedForm {
  std::string_view float_type;
  const char* type;
  const char* domain;
  int opset;
  FormWriter* write;
  bool needs_quantized_output = true;

  std::shared_ptr<const Operator> Make(const Attributes& attributes = {}) const {
    return MakeOnnxOperator(type, opset, attributes, domain);
  }
};

template <class... Lists>
std::vector<ValueId> Joined(const Lists&... lists) {
  std::vector<ValueId> all;
  (all.append_range(lists), ...);
  return all;
}

int64_t DimOf(const QdqGroup& group, ValueId id, size_t axis) {
  const std::optional<Shape>& shape = group.model()[id].type.shape;
  return shape && axis < shape->size() ? (*shape)[axis] : MORTISE_UNKNOWN;
}

size_t RankOf(const QdqGroup& group, ValueId id) { return group.model()[id].type.shape.value_or(Shape()).size(); }

bool HasBias(const Node& node) { return node.inputs.size() > 2 && node.inputs[2] != kAbsent; }

bool WriteConv(QdqGroup& group, const QuantizedForm& form) {
  const auto x = group.Input(0);
  const auto w = group.Input(1, 0);
  if (!x || !w || DimOf(group, w->codes, 0) < 0) return false;
  const std::optional<ValueId> bias = group.IntegerBias(2, *x, *w, DimOf(group, w->codes, 0));
  if (!bias) return false;
  group.AddNode(form.Make(group.node().op->attributes),
                Joined(group.Operands(*x), group.Operands(*w), group.OutputOperands(), std::array{*bias}));
  return true;
}

// Whether the node sums so many products of bytes that int32 might not hold them, as the float it was written in does.
bool SumsMayOverflow(QdqGroup& group) {
  constexpr double kMostTerms = INT32_MAX / (255.0 * 255.0);
  const Node& node = group.node();
  const std::string& type = node.op->type;
  if (type != "Conv" && type != "Gemm" && type != "MatMul") return false;
  const int64_t rank = RankOf(group, node.inputs[1]);
  if (rank < 1) return false;
  const int64_t first = type == "Conv"   ? 1
                        : type == "Gemm" ? node.op->Int("transB", 0) != 0
                                         : std::max<int64_t>(rank - 2, 0);
  double terms = 1;
  for (int64_t axis = first; axis < (type == "Conv" ? rank : first + 1); ++axis)
    terms *= std::max<int64_t>(DimOf(group, node.inputs[1], axis), 1);
  return terms > kMostTerms;
}

// The operands of a MatMul, or of a Gemm that is one but for its bias. A constant B is transposed if it has to be.
std::optional<std::pair<QuantizedValue, QuantizedValue>> FactorsOf(QdqGroup& group) {
  const Operator& op = *group.node().op;
  if (op.Int("transA", 0) != 0 || op.Float("alpha", 1) != 1 || op.Float("beta", 1) != 1) return std::nullopt;
  const bool is_transposed = op.Int("transB", 0) != 0;
  const auto a = group.Input(0);
  auto b = group.Input(1, is_transposed ? 0 : -1);
  if (!a || !b || (!b->is_per_tensor() && RankOf(group, b->codes) != 2)) return std::nullopt;
  const std::optional<ValueId> codes = is_transposed ? group.Transposed(b->codes) : b->codes;
  if (!codes) return std::nullopt;
  b->codes = *codes;
  return std::pair(*a, *std::move(b));
}

bool WriteMatMul(QdqGroup& group, const QuantizedForm& form) {
  const auto factors = HasBias(group.node()) ? std::nullopt : FactorsOf(group);
  if (!factors) return false;
  group.AddNode(form.Make(),
                Joined(group.Operands(factors->first), group.Operands(factors->second), group.OutputOperands()));
  return true;
}

bool WriteGemm(QdqGroup& group, const QuantizedForm& form) {
  const Operator& op = *group.node().op;
  const size_t column_axis = op.Int("transB", 0) != 0 ? 0 : 1;
  const auto a = group.Input(0);
  const auto b = group.Input(1, column_axis);
  if (!a || !b || RankOf(group, a->codes) != 2 || DimOf(group, b->codes, column_axis) < 0) return false;
  if (HasBias(group.node()) && (op.Float("alpha", 1) != 1 || op.Float("beta", 1) != 1)) return false;
  const std::optional<ValueId> bias = group.IntegerBias(2, *a, *b, DimOf(group, b->codes, column_axis));
  if (!bias) return false;
  Attributes attributes = op.attributes;
  std::erase_if(attributes, [](const Attribute& attribute) { return attribute.name == "beta"; });
  group.AddNode(form.Make(attributes), Joined(group.Operands(*a), group.Operands(*b), std::array{*bias},
                                              group.output() ? group.OutputOperands() : std::vector<ValueId>()));
  return true;
}

// Integer sums become floats as ONNX Runtime's dynamic quantiser spells it, which is the group that stores look for.
ValueId ScaleSums(QdqGroup& group, ValueId sums, const QuantizedValue& x, const QuantizedValue& weights,
                  size_t later_axes) {
  constexpr int kOpset = 14;
  std::vector<float> scales = weights.scales;
  for (float& scale : scales) scale *= x.scales[0];
  Shape shape(weights.is_per_tensor() ? 0 : 1 + later_axes, 1);
  if (!shape.empty()) shape[0] = std::ssize(scales);
  const ValueId floats = group.AddNode(MakeOnnxOperator("Cast", kOpset, {IntAttr("to", MORTISE_FLOAT32)}), {sums});
  return group.AddNode(MakeOnnxOperator("Mul", kOpset, {}),
                       {floats, group.AddConstant(Tensor::Of<float>(DataType::kFloat32, shape, scales))});
}

void AddFloatBias(QdqGroup& group, ValueId sums, size_t later_axes) {
  constexpr int kOpset = 14;
  if (!HasBias(group.node())) return;
  ValueId bias = group.node().inputs[2];
  if (later_axes > 0) {
    const Shape axes(std::from_range, std::views::iota(int64_t{1}, static_cast<int64_t>(later_axes) + 1));
    bias = group.AddNode(MakeOnnxOperator("Unsqueeze", kOpset, {}),
                         {bias, group.AddConstant(Tensor::Of<int64_t>(DataType::kInt64, {std::ssize(axes)}, axes))});
  }
  group.AddNode(MakeOnnxOperator("Add", kOpset, {}), {sums, bias});
}

bool WriteIntegerMatMul(QdqGroup& group, const QuantizedForm& form) {
  const auto factors = FactorsOf(group);
  if (!factors) return false;
  const auto& [a, b] = *factors;
  const ValueId sums = group.AddNode(form.Make(), {a.codes, b.codes, group.ZeroPoint(a), group.ZeroPoint(b)});
  AddFloatBias(group, ScaleSums(group, sums, a, b, 0), 0);
  return true;
}

bool WriteIntegerConv(QdqGroup& group, const QuantizedForm& form) {
  const auto x = group.Input(0);
  const auto w = group.Input(1, 0);
  if (!x || !w || RankOf(group, w->codes) < 3) return false;
  const size_t spatial_axes = RankOf(group, w->codes) - 2;
  const ValueId sums = group.AddNode(form.Make(group.node().op->attributes),
                                     {x->codes, w->codes, group.ZeroPoint(*x), group.ZeroPoint(*w)});
  AddFloatBias(group, ScaleSums(group, sums, *x, *w, spatial_axes), spatial_axes);
  return true;
}

// The three operands for each of these inputs. ONNX Runtime's operators have one type for all.
std::optional<std::vector<ValueId>> LikeOperands(QdqGroup& group, size_t first, size_t end) {
  std::vector<ValueId> operands;
  for (size_t i = first; i < end; ++i) {
    const auto input = group.Input(i);
    if (!input || input->type != group.output()->type) return std::nullopt;
    operands.append_range(group.Operands(*input));
  }
  return operands;
}

bool WriteWith(QdqGroup& group, const QuantizedForm& form, size_t input_count, const Attributes& attributes) {
  const auto operands = LikeOperands(group, 0, input_count);
  if (operands) group.AddNode(form.Make(attributes), Joined(*operands, group.OutputOperands()));
  return operands.has_value();
}

// Before opset 7 the binary operators broadcast by other rules.
bool WriteElementwise(QdqGroup& group, const QuantizedForm& form) {
  const Node& node = group.node();
  return node.op->Find("broadcast") == nullptr && WriteWith(group, form, node.inputs.size(), node.op->attributes);
}

bool WriteAveragePool(QdqGroup& group, const QuantizedForm& form) {
  const Operator& op = *group.node().op;
  Attributes attributes = op.attributes;
  std::erase_if(attributes, [](const Attribute& attribute) { return attribute.name == "dilations"; });
  return std::ranges::all_of(op.Ints("dilations"), [](int64_t each) { return each == 1; }) &&
         WriteWith(group, form, 1, attributes);
}

bool WriteSoftmax(QdqGroup& group, const QuantizedForm& form) {
  const Operator& op = *group.node().op;
  return WriteWith(group, form, 1, {IntAttr("axis", op.Int("axis", -1)), IntAttr("opset", op.version)});
}

bool WriteMean(QdqGroup& group, const QuantizedForm& form) {
  const Node& node = group.node();
  Span<const int64_t> axes = node.op->Ints("axes");
  if (node.inputs.size() > 1 && node.inputs[1] != kAbsent && group.model()[node.inputs[1]].constant)
    axes = group.model()[node.inputs[1]].constant->elements<int64_t>();
  return !axes.empty() &&
         WriteWith(group, form, 1,
                   {IntsAttr("axes", axes.ToVector()), IntAttr("keepdims", node.op->Int("keepdims", 1))});
}

bool WriteConcat(QdqGroup& group, const QuantizedForm& form) {
  const auto parts = LikeOperands(group, 0, group.node().inputs.size());
  if (parts)
    group.AddNode(form.Make({IntAttr("axis", group.node().op->Int("axis", 1))}),
                  Joined(group.OutputOperands(), *parts));
  return parts.has_value();
}

bool WriteWhere(QdqGroup& group, const QuantizedForm& form) {
  const auto choices = LikeOperands(group, 1, 3);
  if (choices) group.AddNode(form.Make(), Joined(std::array{group.node().inputs[0]}, *choices, group.OutputOperands()));
  return choices.has_value();
}

// An operator that only picks among elements does the same to their codes, if those mean the same on both sides.
bool WriteOnCodes(QdqGroup& group, const QuantizedForm& /*form*/) {
  constexpr int kFirstMaxPoolOfBytes = 12;
  const Node& node = group.node();
  const QuantizedValue& y = *group.output();
  std::vector<ValueId> inputs = node.inputs;
  for (size_t i = 0; i < (node.Is("Concat") ? inputs.size() : 1); ++i) {
    const auto x = group.Input(i);
    if (!x || std::tie(x->type, x->scales, x->zero_points) != std::tie(y.type, y.scales, y.zero_points)) return false;
    inputs[i] = x->codes;
  }
  const bool is_too_old = node.Is("MaxPool") && node.op->version < kFirstMaxPoolOfBytes;
  group.AddNode(is_too_old ? MakeOnnxOperator("MaxPool", kFirstMaxPoolOfBytes, node.op->attributes) : node.op, inputs);
  return true;
}

constexpr QuantizedForm OnCodes(const char* type) { return {type, type, "", 0, WriteOnCodes}; }

// The first that the store takes is used.
constexpr QuantizedForm kQuantizedForms[] = {
    {"Conv", "QLinearConv", "", 10, WriteConv},
    {"MatMul", "QLinearMatMul", "", 10, WriteMatMul},
    {"MatMul", "QLinearMatMul", "", 21, WriteMatMul},
    {"Gemm", "QGemm", kMicrosoft, 1, WriteGemm},
    {"Gemm", "QLinearMatMul", "", 10, WriteMatMul},
    {"Gemm", "QLinearMatMul", "", 21, WriteMatMul},
    {"Add", "QLinearAdd", kMicrosoft, 1, WriteElementwise},
    {"Mul", "QLinearMul", kMicrosoft, 1, WriteElementwise},
    {"LeakyRelu", "QLinearLeakyRelu", kMicrosoft, 1, WriteElementwise},
    {"Sigmoid", "QLinearSigmoid", kMicrosoft, 1, WriteElementwise},
    {"GlobalAveragePool", "QLinearGlobalAveragePool", kMicrosoft, 1, WriteElementwise},
    {"AveragePool", "QLinearAveragePool", kMicrosoft, 1, WriteAveragePool},
    {"Softmax", "QLinearSoftmax", kMicrosoft, 1, WriteSoftmax},
    {"ReduceMean", "QLinearReduceMean", kMicrosoft, 1, WriteMean},
    {"Concat", "QLinearConcat", kMicrosoft, 1, WriteConcat},
    {"Where", "QLinearWhere", kMicrosoft, 1, WriteWhere},
    OnCodes("Concat"),
    OnCodes("DepthToSpace"),
    OnCodes("Gather"),
    OnCodes("MaxPool"),
    OnCodes("Slice"),
    OnCodes("SpaceToDepth"),
    OnCodes("Transpose"),
    {"Gemm", "QGemm", kMicrosoft, 1, WriteGemm, false},
    {"MatMul", "MatMulInteger", "", 10, WriteIntegerMatMul, false},
    {"Gemm", "MatMulInteger", "", 10, WriteIntegerMatMul, false},
    {"Conv", "ConvInteger", "", 10, WriteIntegerConv, false},
};

class QdqJoiner {
 public:
  QdqJoiner(const Compilation& compilation, StoreId store, const Graph& graph)
      : compilation_(compilation), model_(compilation.model), store_(store), edges_(model_, graph) {
    for (const Node& node : graph.nodes) {
      if (node.Is("QuantizeLinear")) FindWhatItQuantizes(node);
    }
  }

  void TryForms(const Node& node) {
    const Store& store = compilation_.stores[store_].store();
    for (const QuantizedForm& form : kQuantizedForms) {
      if (node.Is(form.float_type) && store.ops().contains(form.type) && Try(node, form)) return;
    }
  }

  // No store needs to list a view. Between quantised operators it saves a round trip through float32.
  void TryView(const Node& node) {
    if (node.is_view()) Try(node, OnCodes(""));
  }

  // By the last node of each group.
  std::map<const Node*, std::vector<Node>> replacements;
  std::map<const Node*, std::string> refusals;

 private:
  struct Ending {
    const Node* clamp = nullptr;
    const Node* quantize = nullptr;
  };

  void FindWhatItQuantizes(const Node& quantize) {
    const Node* clamp = nullptr;
    const Node* op = edges_.Producer(quantize.inputs[0]);
    if (op != nullptr && BoundsOfClamp(model_, *op)) clamp = std::exchange(op, edges_.Producer(op->inputs[0]));
    if (op == nullptr) return;
    std::vector<const Node*> parts{op, clamp, &quantize};
    std::erase(parts, nullptr);
    const auto is_free = [](const Node* part) { return part->store == kUnplaced; };
    if (std::ranges::all_of(parts, is_free) && edges_.Escaping(parts) == quantize.outputs)
      endings_[op] = {clamp, &quantize};
  }

  bool Try(const Node& node, const QuantizedForm& form) {
    if (node.store != kUnplaced || node.outputs.size() != 1 || IsShapeArithmetic(model_, node) ||
        model_[node.outputs[0]].type.data_type != DataType::kFloat32)
      return false;
    const Ending ending = form.needs_quantized_output && endings_.contains(&node) ? endings_.at(&node) : Ending();
    QdqGroup group(compilation_, edges_, node, ending.clamp, ending.quantize);
    if (form.needs_quantized_output && !group.output()) return false;
    const size_t value_count = model_.values.size();
    if (std::vector<Node> nodes = Write(group, form); !nodes.empty()) {
      const std::optional<std::string> reason = nodes[0].is_view() ? std::nullopt : Ask(compilation_, store_, nodes[0]);
      if (!reason) {
        replacements[ending.quantize != nullptr ? ending.quantize : &node] = std::move(nodes);
        return true;
      }
      // A store that lists the float operator too says what it thinks of that in its turn.
      if (compilation_.stores[store_].store().Find(*node.op) == nullptr)
        refusals.try_emplace(&node, StrCat("as a ", nodes[0].op->type, ", ", *reason));
    }
    model_.TruncateValues(value_count);
    return false;
  }

  // The quantised operator may be stricter than the float one, which then stays.
  static std::vector<Node> Write(QdqGroup& group, const QuantizedForm& form) {
    try {
      return !SumsMayOverflow(group) && form.write(group, form) ? group.Finish() : std::vector<Node>();
    } catch (const Error& error) {
      if (error.code() != Code::kInvalidArgument && error.code() != Code::kUnsupported) throw;
      return {};
    }
  }

  const Compilation& compilation_;
  Model& model_;
  StoreId store_;
  Edges edges_;
  std::map<const Node*, Ending> endings_;  // By the operator.
};

}  // namespace

void JoinQdqGroups(const Compilation& compilation, StoreId store, Graph& graph) {
  if (std::ranges::none_of(graph.nodes, [](const Node& node) { return node.Is("DequantizeLinear"); })) return;
  QdqJoiner joiner(compilation, store, graph);
  for (const Node& node : graph.nodes) joiner.TryForms(node);
  for (Node& node : graph.nodes) {
    if (const auto found = joiner.refusals.find(&node); found != joiner.refusals.end())
      AddRefusal(node, {compilation.stores[store].name(), found->second});
  }
  if (joiner.replacements.empty()) return;
  for (const Node& node : graph.nodes) joiner.TryView(node);

  std::vector<Node> nodes;
  for (Node& node : graph.nodes) {
    if (const auto found = joiner.replacements.find(&node); found != joiner.replacements.end()) {
      nodes.append_range(found->second | std::views::as_rvalue);
    } else {
      nodes.push_back(std::move(node));
    }
  }
  graph.nodes = std::move(nodes);
  RemoveDeadNodes(graph.nodes, graph.outputs);
}

}  // namespace mortise::host
