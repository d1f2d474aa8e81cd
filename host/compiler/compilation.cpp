#include "compiler/compilation.hpp"

#include <algorithm>

#include "ops/op_def.hpp"
#include "registry/abi_node.hpp"

namespace mortise::host {

namespace {

// If an output has no type because the store's shape rule refused the node, this gives the rule's reason.
std::string WhyNoTypes(const Model& model, StoreSession& store, const Node& node) {
  const auto is_unknown = [&](ValueId id) { return id != kAbsent && !model[id].type.is_known(); };
  if (!HasKnownInputs(model, node) || std::ranges::none_of(node.outputs, is_unknown)) return "";
  const auto types = store.Infer(AbiNode(model, node).get());
  return types ? "" : StrCat(" (", types.error(), ")");
}

// A row with no last version promises nothing about versions that its author never saw.
std::optional<std::string> WhyTooNew(const Model& model, const Store& store, const Node& node) {
  if (node.op->def == nullptr || !node.op->def->new_form) return std::nullopt;
  const NewForm& form = *node.op->def->new_form;
  if (node.op->version < form.version || !form.is_used(model, node)) return std::nullopt;
  const OpEntry* row = store.Find(*node.op);
  if (row != nullptr && (row->has_last_version() || row->min_version >= form.version)) return std::nullopt;
  return StrCat(form.description, " is new in version ", form.version, " of ", node.op->type,
                ", and is offered only to a row whose versions start there or have an end");
}

}  // namespace

std::optional<std::string> WhyNotOffered(const Compilation& compilation, const Store& store, const Node& node) {
  if (const std::string* reason = compilation.denials.Find(store.name(), node, false)) return *reason;
  if (!node.op->opaque_attribute.empty()) {
    return StrCat("attribute '", node.op->opaque_attribute, "' is of a kind that no store can receive");
  }
  if (!node.subgraphs.empty()) return "it has a subgraph, which no store can receive";
  for (const std::vector<ValueId>* operands : {&node.inputs, &node.outputs}) {
    for (const ValueId id : *operands) {
      if (id == kAbsent) continue;
      const Value& value = compilation.model[id];
      if (!value.type.is_known()) {
        return StrCat("the type of '", value.name, "' is unknown: no shape rule gives it, nor does the model");
      }
      if (store.needs_static_shapes() && !value.type.has_static_shape()) {
        return StrCat("it needs static shapes, and '", value.name, "' is ", ToString(value.type),
                      "; fix the inputs' shapes with --input_shape");
      }
    }
  }
  return WhyTooNew(compilation.model, store, node);
}

std::optional<std::string> Ask(const Compilation& compilation, StoreId store, const Node& node) {
  StoreSession& session = compilation.stores[store];
  if (session.store().Find(*node.op) == nullptr) return session.store().WhyNotListed(*node.op);
  if (auto reason = WhyNotOffered(compilation, session.store(), node))
    return *reason + WhyNoTypes(compilation.model, session, node);
  const auto ask = [&] {
    const AbiNode abi(compilation.model, node);
    auto reason = session.CheckSupported(abi.get());
    return reason ? reason : AskAccuracy(compilation, store, abi.get());
  };
  return OnStore(node, session, ask);
}

std::optional<std::string> AskAccuracy(const Compilation& compilation, StoreId store, const MortiseNode* node) {
  if (compilation.options.allows_lower_precision) return std::nullopt;
  return compilation.stores[store].CheckAccuracySupported(node);
}

void AddRefusal(Node& node, const Refusal& refusal) {
  if (!std::ranges::contains(node.refusals, refusal)) node.refusals.push_back(refusal);
}

bool HasKnownInputs(const Model& model, const Node& node) {
  return std::ranges::all_of(node.inputs, [&](ValueId id) { return id == kAbsent || model[id].type.is_known(); });
}

bool IsShapeArithmetic(const Model& model, const Node& node) {
  return std::ranges::any_of(node.outputs, [&](ValueId id) { return id != kAbsent && model[id].from_shapes; });
}

}  // namespace mortise::host
