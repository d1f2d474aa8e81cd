#include "runtime/file/soundness.hpp"

#include <algorithm>
#include <ranges>

#include "ops/operators.hpp"

namespace mortise::host {
namespace {

// Follows the order of a run, and knows which values exist at each point of it.
class FlowChecker {
 public:
  FlowChecker(const Model& model, Stage stage) : model_(model), stage_(stage), scope_of_(model.values.size()) {}

  void Check(const Graph& graph) {
    InNewScope([&] {
      for (const ValueId id : graph.inputs) {
        if (model_[id].constant) RejectDamaged("the input '", model_[id].name, "' is a constant");
        Define(id);
      }
      for (const Node& node : graph.nodes) {
        CheckPlace(node);
        Check(node);
      }
      for (const ValueId id : graph.outputs) Read(id);
    });
  }

 private:
  void CheckPlace(const Node& node) const {
    const bool may_be_on_host = node.op->traits.host_op != HostOp::kNone;
    const bool is_placed = node.store == kHostStore ? may_be_on_host : node.store >= 0 && !node.is_control_flow();
    const bool is_untouched = node.store == kUnplaced && !node.is_group() && node.parts.empty();
    const bool is_right = stage_ == Stage::kImported ? is_untouched : is_placed;
    if (!is_right) RejectDamaged("node '", node.name, "' is in the wrong place");
  }

  void Check(const Node& node) {
    if (++node_count_ > kMaxNodes) Reject("it has more than ", kMaxNodes, " nodes");
    if (node.origins.empty() || node.is_group() == (node.op->onnx != nullptr)) {
      RejectDamaged("node '", node.name, "' lacks an origin or an operator");
    }
    WithContext([&] { return StrCat("its description is damaged: node '", node.name, "'"); },
                [&] { CheckOperands(node); });
    node.ForEachRead([&](ValueId id) { Read(id); });
    if (stage_ == Stage::kCompiled) CheckTypesAreKnown(node);
    for (const Graph& subgraph : node.subgraphs) Check(subgraph);
    for (const std::vector<Node>* body : {&node.members, &node.parts}) {
      if (!body->empty()) CheckBody(node, *body);
    }
    node.ForEachOutput([&](ValueId id) { Define(id); });
  }

  void CheckTypesAreKnown(const Node& node) const {
    if (node.store == kUnplaced || node.is_control_flow()) return;
    for (const ValueId id : std::array{std::span(node.inputs), std::span(node.outputs)} | std::views::join) {
      if (id != kAbsent && !model_[id].type.is_known()) RejectDamaged("'", model_[id].name, "' has no type");
    }
  }

  // The nodes that a group or a function stands for.
  void CheckBody(const Node& node, const std::vector<Node>& body) {
    InNewScope([&] {
      for (const Node& inner : body) {
        if (inner.is_group()) RejectDamaged("node '", node.name, "' holds a group");
        Check(inner);
      }
      node.ForEachOutput([&](ValueId id) { Read(id); });
    });
  }

  template <class Body>
  void InNewScope(const Body& body) {
    open_scopes_.push_back(++scope_count_);
    body();
    open_scopes_.pop_back();
  }

  bool Exists(ValueId id) const { return std::ranges::contains(open_scopes_, scope_of_[id]); }

  void Define(ValueId id) {
    if (Exists(id)) RejectDamaged("'", model_[id].name, "' is made twice");
    scope_of_[id] = open_scopes_.back();
  }

  void Read(ValueId id) const {
    const std::optional<Tensor>& constant = model_[id].constant;
    if (!constant && !Exists(id)) RejectDamaged("'", model_[id].name, "' is read before it is made");
    // Only compiling drops a weight.
    if (constant && !constant->data && !constant->is_empty_optional() && stage_ == Stage::kImported) {
      RejectDamaged("the constant '", model_[id].name, "' has no data");
    }
  }

  const Model& model_;
  Stage stage_;
  std::vector<size_t> scope_of_;  // That in which each value was made, or 0.
  std::vector<size_t> open_scopes_;
  size_t scope_count_ = 0;
  size_t node_count_ = 0;
};

bool IsWithin(const ValueType& narrow, const ValueType& wide) {
  return narrow.data_type == wide.data_type && narrow.kind == wide.kind && CommonType(narrow, wide).shape == wide.shape;
}

}  // namespace

void CheckSound(const ValueType& type) {
  constexpr uint32_t kKinds = MORTISE_VALUE_SEQUENCE | MORTISE_VALUE_OPTIONAL | MORTISE_VALUE_EMPTY;
  const auto is_no_size = [](int64_t dim) { return dim < MORTISE_UNKNOWN; };
  if ((type.kind & ~kKinds) != 0 || (type.shape && std::ranges::any_of(*type.shape, is_no_size))) {
    RejectDamaged(ToString(type), " of kind ", type.kind, " is no type");
  }
  CheckLimits(type);
}

void CheckSound(const ModelDesc& desc) {
  if (desc.gears.size() > kMaxGears) Reject("it has ", desc.gears.size(), " gears; the limit is ", kMaxGears);
  if (desc.dynamic_type < DynamicType::kFixed || desc.dynamic_type > DynamicType::kDims ||
      desc.gears.empty() != (desc.dynamic_type == DynamicType::kFixed)) {
    RejectDamaged("its gears are of no known kind");
  }
  for (const Gear& gear : desc.gears) {
    const auto suits = [](const ValueType& type, const Port& input) {
      return type.has_static_shape() && input.type.shape && IsWithin(type, input.type);
    };
    if (!std::ranges::equal(gear.inputs, desc.inputs, suits) || gear.outputs.size() != desc.outputs.size() ||
        gear.choice.size() != desc.gears[0].choice.size()) {
      RejectDamaged("the gear ", gear.choice, " does not suit the model");
    }
  }
}

void CheckSound(const Model& model, Stage stage, const ModelDesc& desc) {
  const Graph& graph = model.graph;
  if (graph.inputs.size() != desc.inputs.size() || graph.outputs.size() != desc.outputs.size()) {
    RejectDamaged("its graph has other inputs or outputs than it states");
  }
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    // A gear narrows its inputs. Either way, what a run is given must be what the nodes were checked for.
    const ValueType& type = model[graph.inputs[i]].type;
    const auto fits = [&](const Gear& gear) { return gear.inputs[i] == type; };
    if (!IsWithin(desc.inputs[i].type, type) && std::ranges::none_of(desc.gears, fits)) {
      RejectDamaged("input '", desc.inputs[i].name, "' has two types");
    }
  }
  FlowChecker(model, stage).Check(graph);
}

}  // namespace mortise::host
