// docs/explain.md gives the keys.
#include <algorithm>
#include <array>
#include <cmath>

#include "base/json.hpp"
#include "ops/operators.hpp"
#include "tools/explain.hpp"
#include "tools/reports.hpp"
#include "tools/transfers.hpp"

namespace mortise::host {
namespace {

Json TransfersJson(const std::vector<Transfer>& transfers) {
  Json list = Json::array();
  for (const auto& [value, from, to, bytes, store] : transfers) {
    list.push_back({{"value", value}, {"from", from}, {"to", to}, {"bytes", bytes}, {"store", store}});
  }
  return list;
}

class ExplainWriter {
 public:
  explicit ExplainWriter(Transfers plan)
      : plan_(std::move(plan)), model_(plan_.executable->model()), stores_(plan_.executable->stores()) {}

  Json Write() {
    const std::vector<Explanation> explanations = Explain(model_, stores_);
    const std::vector<double> flops = FlopsOfOrigins(model_, plan_.types);
    Json nodes = Json::array();
    for (size_t i = 0; i < explanations.size(); ++i) nodes.push_back(Of(model_.origins[i], explanations[i], flops[i]));
    Json stores = Json::array();
    for (StoreId id = 0; id < stores_.size(); ++id) {
      stores.push_back({{"name", stores_[id].name()}, {"reference", stores_[id].store().is_reference()}});
    }
    return {{"nodes", std::move(nodes)},
            {"groups", std::move(groups_)},
            {"inputs", Operands(model_.graph.inputs)},
            {"outputs", Operands(model_.graph.outputs)},
            {"stores", std::move(stores)},
            {"copies", TransfersJson(plan_.copies)},
            {"conversions", TransfersJson(plan_.conversions)}};
  }

 private:
  Json Of(const Origin& origin, const Explanation& node, double flops) {
    constexpr std::array kKinds{"folded", "shape", "view", "work", "control"};
    Json refusals = Json::array();
    for (const auto& [store, reason] : node.refusals) refusals.push_back({{"store", store}, {"reason", reason}});
    Json listed_by = Json::array();
    for (const StoreId id : stores_.ByCost(OperatorOf(origin))) listed_by.push_back(stores_[id].name());
    return {{"name", origin.name},
            {"op", origin.op_type},
            {"domain", origin.domain},
            {"version", origin.version},
            {"kind", kKinds[std::to_underlying(node.kind)]},
            {"store", node.stores.empty() ? Json() : Json(node.stores[0])},
            {"stores", node.stores},
            {"group", node.fused != nullptr && node.fused->is_group() ? Json(node.fused->op->type) : Json()},
            {"group_id", node.fused != nullptr ? Json(GroupId(*node.fused)) : Json()},
            {"note", OrNull(node.note)},
            {"refusals", std::move(refusals)},
            {"listed_by", std::move(listed_by)},
            {"flops", std::round(flops)},
            {"inputs", Operands(origin.inputs, node.placed)},
            {"outputs", Operands(origin.outputs, node.placed)},
            {"inside", node.inside ? Json{{"node", node.inside->origin}, {"body", node.inside->subgraph}} : Json()},
            {"bodies", Bodies(origin, node)}};
  }

  size_t GroupId(const Node& fused) {
    const auto [entry, is_new] = group_ids_.try_emplace(&fused, groups_.size());
    if (is_new) groups_.push_back({{"type", fused.op->type}, {"store", stores_[fused.store].name()}});
    return entry->second;
  }

  Json Bodies(const Origin& origin, const Explanation& node) const {
    Json bodies = Json::array();
    for (const Node* placed : node.placed) {
      if (placed->op->type != origin.op_type) continue;
      for (const Graph& graph : placed->subgraphs) {
        const char* branch = bodies.empty() ? "then" : "else";
        bodies.push_back({{"name", placed->op->traits.host_op == HostOp::kIf ? branch : "body"},
                          {"inputs", Operands(graph.inputs)},
                          {"outputs", Operands(graph.outputs)}});
      }
    }
    return bodies;
  }

  Json Operands(const std::vector<ValueId>& ids, const std::vector<const Node*>& users = {}) const {
    Json operands = Json::array();
    for (const ValueId id : ids) operands.push_back(id == kAbsent ? Json() : Operand(id, users));
    return operands;
  }

  Json Operand(ValueId id, const std::vector<const Node*>& users) const {
    const Value& value = model_[id];
    Json operand{{"id", id}, {"name", value.name}, {"type", ToString(value.type)}};
    if (value.constant) operand["constant"] = true;
    if (const ValueType& planned = TypeOf(model_, plan_.types, id); planned != value.type) {
      operand["planned_type"] = ToString(planned);
    }
    for (const Node* user : users) {
      const auto stored = plan_.storage.find({user, id});
      if (stored == plan_.storage.end()) continue;
      operand["format"] = stored->second.format;
      operand["memory"] = stored->second.space;
    }
    return operand;
  }

  Transfers plan_;
  const Model& model_;
  const StoreSet& stores_;
  Json groups_ = Json::array();
  std::map<const Node*, size_t> group_ids_;
};

}  // namespace

std::string ExplainReport(Session& session) { return ToText(ExplainWriter(FindTransfers(session)).Write()); }

}  // namespace mortise::host
