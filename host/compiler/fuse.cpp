#include "compiler/fuse.hpp"

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "compiler/edges.hpp"
#include "registry/abi_node.hpp"

namespace mortise::host {
namespace {

std::vector<bool> FindOffered(const Compilation& compilation, const Store& store, Graph& graph) {
  std::vector<bool> offered;
  for (Node& node : graph.nodes) {
    offered.push_back(false);
    if (node.store != kUnplaced || IsShapeArithmetic(compilation.model, node)) continue;
    std::optional<std::string> reason = WhyNotOffered(compilation, store, node);
    const std::string* denial = compilation.denials.Find(store.name(), node, true);
    if (denial != nullptr) reason = *denial;
    // If the store does not list the operator, that is the reason to report. An unknown type would only be a
    // consequence of it.
    const bool is_worth_saying = store.Find(*node.op) != nullptr || store.needs_static_shapes();
    if (denial != nullptr || (reason && is_worth_saying)) AddRefusal(node, {store.name(), *reason});
    offered.back() = !reason;
  }
  return offered;
}

std::vector<GroupClaim> Offer(const Model& model, StoreSession& store, const Graph& graph,
                              const std::vector<bool>& offered) {
  // What a subgraph reads is no input of its node, so the store would not see that use.
  std::unordered_set<ValueId> visible(graph.outputs.begin(), graph.outputs.end());
  for (const Node& node : graph.nodes) {
    visible.insert(node.captures.begin(), node.captures.end());
    node.ForEachOutput([&](ValueId id) {
      if (model[id].is_visible) visible.insert(id);
    });
  }
  std::deque<AbiNode> nodes;
  std::vector<const MortiseNode*> list;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    list.push_back(nodes.emplace_back(model, graph.nodes[i], AbiNode::NoTypes(), &visible).get());
    if (!offered[i]) nodes.back().abi().flags |= MORTISE_NODE_TAKEN;
    // When a model is placed again, the nodes that stay may have released their weights. No store must try to read
    // those.
    for (MortiseValue& operand : nodes.back().operands()) {
      if (operand.handle == nullptr && operand.byte_size > 0) operand.flags &= ~MORTISE_VALUE_CONSTANT;
    }
  }
  return store.ClaimGroups(list);
}

Node MakeGroup(const Graph& graph, const Edges& edges, const GroupClaim& claim) {
  Node group{.name = graph.nodes[claim.positions[0]].name,
             .op = std::make_shared<const Operator>(MORTISE_DOMAIN, claim.op_type)};
  std::vector<const Node*> members;
  std::unordered_set<ValueId> seen;
  for (const size_t position : claim.positions) {
    const Node& member = *members.emplace_back(&graph.nodes[position]);
    member.ForEachRead([&](ValueId id) {
      if (seen.insert(id).second) group.inputs.push_back(id);
    });
    seen.insert(member.outputs.begin(), member.outputs.end());
    group.origins.append_range(member.origins);
    group.members.push_back(member);
  }
  group.outputs = edges.Escaping(members);
  return group;
}

// Groups that are fine alone can close a cycle together, so this looks at the graph as a whole.
void SortAndDissolveCycles(const StoreSession& store, Graph& graph) {
  for (auto cycle = SortNodes(graph.nodes); !cycle.empty(); cycle = SortNodes(graph.nodes)) {
    const auto is_new_group = [&](size_t position) {
      return graph.nodes[position].is_group() && graph.nodes[position].store == kUnplaced;
    };
    const auto position = graph.nodes.begin() + *std::ranges::find_if(cycle, is_new_group);
    std::vector<Node> members = std::move(position->members);
    for (Node& member : members) AddRefusal(member, {store.name(), "the group that it claimed would close a cycle"});
    graph.nodes.insert_range(graph.nodes.erase(position), members);
  }
}

}  // namespace

void FuseGroups(const Compilation& compilation, StoreId store, Graph& graph,
                const std::function<bool(const Node&)>& must_hold) {
  StoreSession& session = compilation.stores[store];
  if (!session.store().fusion()) return;
  std::vector<bool> offered = FindOffered(compilation, session.store(), graph);
  if (!std::ranges::contains(offered, true)) return;

  std::vector<GroupClaim> claims = Offer(compilation.model, session, graph, offered);
  std::erase_if(claims, [&](const GroupClaim& claim) {
    const auto is_it = [&](size_t position) { return position < offered.size() && must_hold(graph.nodes[position]); };
    return must_hold && std::ranges::none_of(claim.positions, is_it);
  });
  if (claims.empty()) return;

  const Edges edges(compilation.model, graph);
  std::map<size_t, Node> groups;  // By the position of their last member.
  std::vector<bool> is_member(graph.nodes.size());
  for (GroupClaim& claim : claims) {
    std::ranges::sort(claim.positions);
    const auto is_free = [&](size_t position) { return position < offered.size() && offered[position]; };
    if (!std::ranges::all_of(claim.positions, is_free) ||
        std::ranges::adjacent_find(claim.positions) != claim.positions.end()) {
      compilation.stores.log().Warn("dropping a group '", claim.op_type, "' of store '", session.name(),
                                    "': it holds a node that is not on offer");
      continue;
    }
    Node group = MakeGroup(graph, edges, claim);
    const auto reason = AskAccuracy(compilation, store, AbiNode(compilation.model, group).get());
    for (const size_t position : claim.positions) {
      if (reason) AddRefusal(graph.nodes[position], {session.name(), *reason});
      is_member[position] = !reason;
      offered[position] = false;
    }
    if (!reason) groups.emplace(claim.positions.back(), std::move(group));
  }
  if (groups.empty()) return;

  std::vector<Node> nodes;
  nodes.reserve(graph.nodes.size());
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    if (!is_member[i] || groups.contains(i)) nodes.push_back(std::move(is_member[i] ? groups[i] : graph.nodes[i]));
  }
  graph.nodes = std::move(nodes);
  SortAndDissolveCycles(session, graph);
  for (Node& node : graph.nodes) {
    if (node.is_group() && node.store == kUnplaced) node.store = store;
  }
}

}  // namespace mortise::host
