#include "ml/trees.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "common/attributes.hpp"

namespace mortise::aicpu {
namespace {

Span<const int64_t> IntsOfLength(Node node, const std::string& name, size_t length) {
  ExpectLength(name, node.IntsAttr(name).size(), length);
  return node.IntsAttr(name);
}

size_t PositionBelow(size_t limit, int64_t position, std::string_view attribute) {
  if (position < 0 || std::cmp_greater_equal(position, limit)) {
    Invalid("attribute '", attribute, "' has ", position, "; wanted at least 0 and less than ", limit);
  }
  return position;
}

// What both forms give alike for each node.
std::vector<Trees::Split> ReadSplits(Node node, std::string_view name, const std::vector<double>& thresholds,
                                     size_t count) {
  ExpectLength(name, thresholds.size(), count);
  const Span<const int64_t> features = IntsOfLength(node, "nodes_featureids", count);
  const Span<const int64_t> missing = node.IntsAttr("nodes_missing_value_tracks_true");
  if (!missing.empty()) ExpectLength("nodes_missing_value_tracks_true", missing.size(), count);
  std::vector<Trees::Split> splits(count);
  for (size_t i = 0; i < count; ++i) {
    splits[i] = {
        .is_true_if_missing = !missing.empty() && missing[i] != 0, .feature = features[i], .threshold = thresholds[i]};
  }
  return splits;
}

Trees::Test TestNamed(std::string_view mode) {
  constexpr std::array<std::string_view, 6> kBranches{"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE",
                                                      "BRANCH_GT",  "BRANCH_EQ", "BRANCH_NEQ"};
  if (mode == "LEAF") return Trees::Test::kLeaf;
  const auto* found = std::ranges::find(kBranches, mode);
  if (found == kBranches.end()) Invalid("attribute 'nodes_modes' has '", mode, "', which is no mode");
  return static_cast<Trees::Test>(found - kBranches.begin());
}

class NodePositions {
 public:
  NodePositions(Span<const int64_t> trees, Span<const int64_t> ids) {
    positions_.reserve(ids.size());
    for (size_t i = 0; i < ids.size(); ++i) {
      if (!positions_.try_emplace({trees[i], ids[i]}, i).second)
        Invalid("tree ", trees[i], " has node ", ids[i], " twice");
    }
  }

  size_t Find(int64_t tree, int64_t id, std::string_view attribute) const {
    const auto found = positions_.find({tree, id});
    if (found == positions_.end())
      Invalid("attribute '", attribute, "' names node ", id, ", which tree ", tree, " lacks");
    return found->second;
  }

 private:
  using Id = std::pair<int64_t, int64_t>;
  // The nodes of a tree get neighbouring buckets, so that looking up a child stays in the cache.
  struct Hash {
    size_t operator()(const Id& id) const noexcept { return static_cast<size_t>(id.first) * 2654435761U + id.second; }
  };

  std::unordered_map<Id, size_t, Hash> positions_;
};

// One list has the sets of all nodes that test for membership, with a NaN after each.
std::vector<std::vector<double>> ReadSets(Node node) {
  std::vector<std::vector<double>> sets(1);
  for (const double value : NumbersOf<double>(node.Attr("membership_values"))) {
    std::isnan(value) ? void(sets.emplace_back()) : sets.back().push_back(value);
  }
  if (sets.back().empty()) sets.pop_back();
  return sets;
}

}  // namespace

std::vector<double> ListOrTensor(Node node, const std::string& name) {
  return NumbersOf<double>(OneOf(node, {name, name + "_as_tensor"}));
}

Trees ReadTreesByIds(Node node, const std::string& prefix, int64_t target_count) {
  const Span<const int64_t> ids = node.IntsAttr("nodes_nodeids");
  const Span<const int64_t> tree_ids = IntsOfLength(node, "nodes_treeids", ids.size());
  const Span<const int64_t> true_ids = IntsOfLength(node, "nodes_truenodeids", ids.size());
  const Span<const int64_t> false_ids = IntsOfLength(node, "nodes_falsenodeids", ids.size());
  const std::vector<std::string_view> modes = node.StringsAttr("nodes_modes");
  ExpectLength("nodes_modes", modes.size(), ids.size());
  const NodePositions positions(tree_ids, ids);

  Trees trees{.nodes = ReadSplits(node, "nodes_values", ListOrTensor(node, "nodes_values"), ids.size()),
              .target_count = target_count};
  if (node.Attr("aggregate_function")) {
    trees.aggregate = Choice<Trees::Aggregate>(node, "aggregate_function", {"AVERAGE", "SUM", "MIN", "MAX"});
  }
  std::unordered_set<int64_t> seen_trees;
  for (size_t i = 0; i < ids.size(); ++i) {
    // A tree's root is the first of its nodes.
    if (seen_trees.insert(tree_ids[i]).second) trees.roots.push_back(i);
    Trees::Split& split = trees.nodes[i];
    split.test = TestNamed(modes[i]);
    if (split.test == Trees::Test::kLeaf) continue;
    split.if_true = positions.Find(tree_ids[i], true_ids[i], "nodes_truenodeids");
    split.if_false = positions.Find(tree_ids[i], false_ids[i], "nodes_falsenodeids");
  }

  const std::string leaves_name = prefix + "_nodeids";
  const std::string targets_name = prefix + "_ids";
  const Span<const int64_t> leaves = node.IntsAttr(leaves_name);
  const Span<const int64_t> leaf_trees = IntsOfLength(node, prefix + "_treeids", leaves.size());
  const Span<const int64_t> targets = IntsOfLength(node, targets_name, leaves.size());
  const std::vector<double> weights = ListOrTensor(node, prefix + "_weights");
  ExpectLength(prefix + "_weights", weights.size(), leaves.size());
  for (size_t i = 0; i < leaves.size(); ++i) {
    PositionBelow(target_count, targets[i], targets_name);
    trees.votes.push_back({positions.Find(leaf_trees[i], leaves[i], leaves_name), targets[i], weights[i]});
  }
  return trees;
}

Trees ReadTreesByPositions(Node node) {
  const std::vector<int64_t> modes = NumbersOf<int64_t>(node.Attr("nodes_modes"));
  const size_t count = modes.size();
  Trees trees{.nodes = ReadSplits(node, "nodes_splits", NumbersOf<double>(node.Attr("nodes_splits")), count),
              .sets = ReadSets(node),
              .target_count = node.IntAttr("n_targets"),
              .aggregate = static_cast<Trees::Aggregate>(
                  PositionBelow(4, node.IntAttr("aggregate_function"), "aggregate_function"))};
  for (const int64_t root : node.IntsAttr("tree_roots"))
    trees.roots.push_back(PositionBelow(count, root, "tree_roots"));

  size_t set_count = 0;
  for (size_t i = 0; i < count; ++i) {
    trees.nodes[i].test = static_cast<Trees::Test>(PositionBelow(7, modes[i], "nodes_modes"));
    if (trees.nodes[i].test == Trees::Test::kMember) trees.nodes[i].set = set_count++;
  }
  if (trees.sets.size() != set_count) {
    Invalid("attribute 'membership_values' has ", trees.sets.size(), " sets; wanted ", set_count);
  }

  // The leaves have lists of their own. Here they follow the other nodes.
  const std::vector<double> weights = NumbersOf<double>(node.Attr("leaf_weights"));
  const Span<const int64_t> targets = IntsOfLength(node, "leaf_targetids", weights.size());
  trees.nodes.resize(count + weights.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    PositionBelow(trees.target_count, targets[i], "leaf_targetids");
    trees.votes.push_back({count + i, targets[i], weights[i]});
  }
  const auto link = [&](const char* ids_name, const char* leaves_name, size_t Trees::Split::* child) {
    const Span<const int64_t> ids = IntsOfLength(node, ids_name, count);
    const Span<const int64_t> is_leaf = IntsOfLength(node, leaves_name, count);
    for (size_t i = 0; i < count; ++i) {
      trees.nodes[i].*child = is_leaf[i] != 0 ? count + PositionBelow(weights.size(), ids[i], ids_name)
                                              : PositionBelow(count, ids[i], ids_name);
    }
  };
  link("nodes_truenodeids", "nodes_trueleafs", &Trees::Split::if_true);
  link("nodes_falsenodeids", "nodes_falseleafs", &Trees::Split::if_false);
  return trees;
}

}  // namespace mortise::aicpu
