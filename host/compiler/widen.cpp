#include "compiler/widen.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "graph/attributes.hpp"
#include "ops/inference.hpp"
#include "ops/operators.hpp"

namespace mortise::host {
namespace {

bool HasNarrowOperand(const Model& model, const Node& node) {
  const auto is_narrow = [&](ValueId id) { return id != kAbsent && IsNarrow(model[id].type); };
  return std::ranges::any_of(node.inputs, is_narrow) || std::ranges::any_of(node.outputs, is_narrow);
}

// A Cast to a wider float loses nothing, so it may as well read the value before it was rounded.
bool DependsOnWidth(const Model& model, const Node& node) {
  if (!node.Has(Trait::kCast)) return node.Has(Trait::kDependsOnWidth);
  const DataType to = model[node.outputs[0]].type.data_type;
  return to != DataType::kFloat32 && to != DataType::kFloat64;
}

// False if the schema forbids float32, or an attribute or a sequence keeps an output narrow.
bool TypesFollowInputs(const Model& model, const Node& node) {
  const auto wide_type = [&](ValueId id) {
    const ValueType& type = model[id].type;
    return ValueType{IsNarrow(type) ? DataType::kFloat32 : type.data_type, std::nullopt, type.kind};
  };
  std::vector<ValueType> types(node.inputs.size());
  KnownInputs inputs{.data = [](size_t /*input*/) { return nullptr; }, .check_types = true};
  for (size_t i = 0; i < types.size(); ++i) {
    const ValueId id = node.inputs[i];
    if (id != kAbsent && (!model[id].type.is_known() || model[id].type.kind != 0)) return false;
    inputs.types.push_back(id == kAbsent ? nullptr : &(types[i] = wide_type(id)));
  }
  try {
    return std::ranges::equal(InferOutputs(node, inputs), node.outputs, [&](const ValueType& inferred, ValueId id) {
      return id == kAbsent || (inferred.kind == 0 && inferred.data_type == wide_type(id).data_type);
    });
  } catch (const Error&) {
    return false;
  }
}

template <class Map>
void MapOperands(Node& node, const Map& map) {
  std::ranges::transform(node.inputs, node.inputs.begin(), map);
  std::ranges::transform(node.outputs, node.outputs.begin(), map);
}

Node CastBetweenTwins(const Model& model, ValueId to, size_t origin) {
  // The first version that has bfloat16, and so the one that most stores list.
  constexpr int kOpset = 13;
  const DataType type = model[to].type.data_type;
  return {.name = StrCat(model[to].name, " to ", type),
          .op = MakeOnnxOperator("Cast", kOpset, {IntAttr("to", static_cast<int64_t>(type))}),
          .inputs = {model[to].twin},
          .outputs = {to},
          .origins = {origin},
          .store = kHostStore};
}

}  // namespace

std::optional<Node> TryWiden(Model& model, const Node& node) {
  if (!HasSchema(*node.op) || !node.subgraphs.empty() || !HasNarrowOperand(model, node)) return std::nullopt;
  if (DependsOnWidth(model, node) || !TypesFollowInputs(model, node)) return std::nullopt;
  Node wide = node;
  MapOperands(wide, [&](ValueId id) { return Widened(model, id); });
  wide.is_widened = true;
  return wide;
}

bool IsExactWhenNarrow(const Node& node) {
  return node.is_view() || node.reads_only_shapes() || node.Has(Trait::kCast) || node.Has(Trait::kMovesElements);
}

bool Widener::HasNarrowNodes(const Graph& graph) const {
  return std::ranges::any_of(
      graph.nodes, [&](const Node& node) { return node.store == kUnplaced && HasNarrowOperand(model_, node); });
}

void Widener::Widen(Graph& graph, const Predicate& even_if_exact) {
  if (!HasNarrowNodes(graph)) return;
  has_widened_ = true;
  for (Node& node : graph.nodes) {
    // Looking up a few rows of an embedding table should not need the whole table in float32.
    if (node.store == kUnplaced && (!IsExactWhenNarrow(node) || ReadsWideValue(node) || even_if_exact(node))) {
      if (std::optional<Node> wide = TryWiden(model_, node)) node = *std::move(wide);
    }
    NoteOutputs(node);
  }
  InsertCasts(graph);
}

void Widener::Restore(Graph& graph) {
  bool has_changed = false;
  for (Node& node : graph.nodes) {
    if (node.store != kUnplaced || !std::exchange(node.is_widened, false)) continue;
    MapOperands(node, [&](ValueId id) { return Declared(model_, id); });
    NoteOutputs(node);
    has_changed = true;
  }
  if (has_changed) InsertCasts(graph);
}

bool Widener::Finish(Graph& graph) {
  if (!has_widened_) return false;
  for (Node& node : graph.nodes) UpdateCaptures(node);
  InsertCasts(graph);
  bool has_casts = false;
  for (Node& node : graph.nodes) {
    if (!IsWidthConversion(model_, node)) continue;
    node.store = kUnplaced;
    has_casts = true;
  }
  return has_casts;
}

bool Widener::ReadsWideValue(const Node& node) const {
  return std::ranges::any_of(node.inputs, [&](ValueId id) {
    return id != kAbsent && (model_[id].constant ? model_[id].twin != kAbsent : made_wide_.contains(id));
  });
}

void Widener::NoteOutputs(const Node& node) {
  if (IsWidthConversion(model_, node)) return;
  node.ForEachOutput([&](ValueId id) {
    const ValueId declared = Declared(model_, id);
    if (declared != id) {
      made_wide_.insert(declared);
    } else {
      made_wide_.erase(id);
    }
  });
}

// Each Cast comes just before its first reader. A value of an enclosing graph is converted there, and captured.
void Widener::InsertCasts(Graph& graph) {
  boost::unordered_flat_set<ValueId> made(graph.inputs.begin(), graph.inputs.end());
  boost::unordered_flat_map<ValueId, size_t> origin_of;
  std::vector<Node> nodes;
  const auto provide = [&](ValueId id, std::optional<size_t> origin) {
    Value& value = model_[id];
    if (value.twin == kAbsent || value.constant || made.contains(id)) return;
    if (const std::optional<Tensor>& folded = model_[value.twin].constant) {
      value.constant = ChangeWidth(*folded, value.type.data_type);
    } else if (made.contains(value.twin)) {
      nodes.push_back(CastBetweenTwins(model_, id, origin ? *origin : origin_of.at(value.twin)));
      made.insert(id);
    }
  };
  for (Node& node : graph.nodes) {
    if (IsWidthConversion(model_, node)) continue;
    node.ForEachRead([&](ValueId id) { provide(id, node.origins[0]); });
    node.ForEachOutput([&](ValueId id) {
      made.insert(id);
      origin_of[id] = node.origins.back();
    });
    nodes.push_back(std::move(node));
  }
  for (const ValueId id : graph.outputs) provide(id, std::nullopt);
  graph.nodes = std::move(nodes);
}

// The subgraphs may now read the twins of what they captured, or both.
void Widener::UpdateCaptures(Node& node) const {
  if (!node.is_control_flow()) return;
  std::set<ValueId> read;
  for (const Graph& subgraph : node.subgraphs) {
    read.insert_range(subgraph.outputs);
    for (const Node& inner : subgraph.nodes) inner.ForEachRead([&](ValueId id) { read.insert(id); });
  }
  std::set<ValueId> captures;
  for (const ValueId id : node.captures) {
    const ValueId twin = model_[id].twin;
    if (twin == kAbsent || read.contains(id)) captures.insert(id);
    if (read.contains(twin)) captures.insert(twin);
  }
  node.captures.assign_range(captures);
}

}  // namespace mortise::host
