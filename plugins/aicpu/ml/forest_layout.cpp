// Lays trees out as the steps of a Forest.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "ml/forest.hpp"

namespace mortise::aicpu {
namespace {

// The keys for which a node's test holds.
template <class T>
class KeySet {
 public:
  using Key = Forest<T>::Key;

  void Assign(const Trees& trees, const Trees::Split& split) {
    using enum Trees::Test;
    cuts_.clear();
    has_nan_ = split.test == kNotEqual || split.is_true_if_missing;
    is_inside_ = has_nan_;
    // Key 0 is NaN's, and the numbers start at 1.
    SetFrom(1, split.test == kNotEqual);
    if (split.test == kMember) {
      std::vector<double> members = trees.sets[split.set];
      std::ranges::sort(members);
      members.erase(std::ranges::unique(members).begin(), members.end());
      for (const double member : members) SetRange(FirstAtLeast(member), FirstAbove(member), true);
    }
    const double threshold = split.threshold;
    if (split.test == kMember || std::isnan(threshold)) return;
    if (split.test == kAtMost) SetRange(1, FirstAbove(threshold), true);
    if (split.test == kLess) SetRange(1, FirstAtLeast(threshold), true);
    if (split.test == kAtLeast) SetFrom(FirstAtLeast(threshold), true);
    if (split.test == kGreater) SetFrom(FirstAbove(threshold), true);
    if (split.test == kEqual || split.test == kNotEqual) {
      SetRange(FirstAtLeast(threshold), FirstAbove(threshold), split.test == kEqual);
    }
  }

  bool has_nan() const { return has_nan_; }
  // The keys, in rising order, that are on the other side than the key before them.
  Span<const Key> cuts() const { return cuts_; }

 private:
  // A threshold may be wider than T, and then lies between two keys.
  static Key FirstAtLeast(double number) {
    const auto nearest = static_cast<T>(number);
    return Forest<T>::KeyOf(nearest) + (nearest < number ? 1 : 0);
  }
  static Key FirstAbove(double number) {
    const auto nearest = static_cast<T>(number);
    return Forest<T>::KeyOf(nearest) + (nearest <= number ? 1 : 0);
  }

  // Calls must come in the order of their keys.
  void SetFrom(Key key, bool is_inside) {
    if (is_inside == is_inside_) return;
    !cuts_.empty() && cuts_.back() == key ? cuts_.pop_back() : cuts_.push_back(key);
    is_inside_ = is_inside;
  }
  void SetRange(Key begin, Key end, bool is_inside) {
    if (begin == end) return;
    SetFrom(begin, is_inside);
    SetFrom(end, !is_inside);
  }

  std::vector<Key> cuts_;
  bool has_nan_ = false;
  bool is_inside_ = false;
};

// A node is laid out after its children, as a step that is not yet anywhere. Each parent then places copies of its two
// children side by side. So a node with several parents costs one step more for each, and nothing below it is copied.
template <class T>
class ForestLayout {
 public:
  using Key = Forest<T>::Key;
  using Step = Forest<T>::Step;

  explicit ForestLayout(const Trees& trees)
      : trees_(trees), states_(trees.nodes.size()), subtrees_(trees.nodes.size()) {
    ListFeatures();
    ListVotes();
    if (Adds(trees.aggregate) && AreVotesDense()) DropTargets();
    for (const size_t root : trees.roots) {
      LayOutFrom(root);
      roots.push_back({Place(subtrees_[root].first), subtrees_[root].depth});
    }
  }

  std::vector<int64_t> features;
  std::vector<typename Forest<T>::Root> roots;
  std::vector<Step> steps;
  std::vector<T> dense_votes;
  std::vector<uint32_t> vote_starts;
  std::vector<typename Forest<T>::Vote> votes;

 private:
  static constexpr uint32_t kItself = std::numeric_limits<uint32_t>::max();

  enum class State : uint8_t { kUnseen, kOnPath, kLaidOut };
  struct Subtree {
    Step first{0, ~Key{0}, 0, kItself};
    uint32_t depth = 0;
  };

  static uint32_t Narrow(size_t count) {
    if (count >= kItself) Invalid("its trees are too large: they need more than ", kItself, " steps or votes");
    return static_cast<uint32_t>(count);
  }
  bool IsLeaf(size_t node) const { return trees_.nodes[node].test == Trees::Test::kLeaf; }

  void ListFeatures() {
    for (const Trees::Split& split : trees_.nodes) {
      if (split.test == Trees::Test::kLeaf) continue;
      if (split.feature < 0) Invalid("attribute 'nodes_featureids' has ", split.feature, "; wanted 0 or more");
      if (key_starts_.try_emplace(split.feature).second) features.push_back(split.feature);
    }
    std::ranges::sort(features);
    for (size_t i = 0; i < features.size(); ++i) key_starts_[features[i]] = Narrow(i * Forest<T>::kLanes);
  }

  // Older converters give votes to inner nodes too. No walk ends there, so they never count.
  void ListVotes() {
    if (Adds(trees_.aggregate) &&
        std::ranges::all_of(trees_.votes, [](const Trees::Vote& vote) { return vote.target == 0; })) {
      for (const Trees::Vote& vote : trees_.votes) {
        Key& weight = subtrees_[vote.leaf].first.low;
        weight = std::bit_cast<Key>(std::bit_cast<T>(weight) + static_cast<T>(vote.weight));
      }
      return;
    }
    size_t leaf_count = 0;
    for (size_t node = 0; node < subtrees_.size(); ++node) {
      if (IsLeaf(node)) subtrees_[node].first.low = Narrow(leaf_count++);
    }
    const auto list_of = [&](const Trees::Vote& vote) { return subtrees_[vote.leaf].first.low; };
    vote_starts.resize(leaf_count + 1);
    for (const Trees::Vote& vote : trees_.votes) {
      if (IsLeaf(vote.leaf)) ++vote_starts[list_of(vote) + 1];
    }
    Narrow(trees_.votes.size());
    std::inclusive_scan(vote_starts.begin(), vote_starts.end(), vote_starts.begin());
    votes.resize(vote_starts.back());
    std::vector<uint32_t> next = vote_starts;
    for (const Trees::Vote& vote : trees_.votes) {
      if (IsLeaf(vote.leaf))
        votes[next[list_of(vote)]++] = {static_cast<Key>(vote.target), static_cast<T>(vote.weight)};
    }
  }

  bool AreVotesDense() const {
    const auto width = static_cast<size_t>(trees_.target_count);
    for (size_t leaf = 1; leaf < vote_starts.size(); ++leaf) {
      if (vote_starts[leaf] - vote_starts[leaf - 1] != width) return false;
    }
    for (size_t i = 0; i < votes.size(); ++i) {
      if (votes[i].target != i % width) return false;
    }
    return true;
  }

  void DropTargets() {
    for (const auto& vote : std::exchange(votes, {})) dense_votes.push_back(vote.weight);
    vote_starts.clear();
  }

  // With a stack of its own, since a tree may be one long chain.
  void LayOutFrom(size_t root) {
    std::vector<size_t> path{root};
    while (!path.empty()) {
      const size_t node = path.back();
      const Trees::Split& split = trees_.nodes[node];
      if (!IsLeaf(node) && states_[node] != State::kLaidOut) {
        states_[node] = State::kOnPath;
        const size_t child = states_[split.if_true] != State::kLaidOut ? split.if_true : split.if_false;
        if (states_[child] == State::kOnPath) Invalid("its trees have a cycle through the node at position ", child);
        if (states_[child] == State::kUnseen) {
          path.push_back(child);
          continue;
        }
        set_.Assign(trees_, split);
        const Subtree& if_true = subtrees_[split.if_true];
        const Subtree& if_false = subtrees_[split.if_false];
        subtrees_[node] = Search(key_starts_.at(split.feature), set_.cuts(), set_.has_nan() ? if_true : if_false,
                                 set_.has_nan() ? if_false : if_true);
      }
      states_[node] = State::kLaidOut;
      path.pop_back();
    }
  }

  // Goes on to `even` if an even number of the cuts are at or below the key, and else to `odd`.
  Subtree Search(uint32_t key, Span<const Key> cuts, const Subtree& even, const Subtree& odd) {
    if (cuts.empty()) return even;
    if (cuts.size() <= 2) return Join(key, cuts[0], cuts.size() == 2 ? cuts[1] : 0, odd, even);
    const size_t middle = cuts.size() / 2;
    const Subtree below = Search(key, cuts.first(middle), even, odd);
    const Subtree above =
        Search(key, cuts.subspan(middle + 1), middle % 2 == 0 ? odd : even, middle % 2 == 0 ? even : odd);
    return Join(key, cuts[middle], 0, above, below);
  }

  // An `end` of 0 is the one after the highest key.
  Subtree Join(uint32_t key, Key begin, Key end, const Subtree& inside, const Subtree& outside) {
    const Step first{begin, end - begin - 1, key, Place(inside.first)};
    Place(outside.first);
    return {first, std::max(inside.depth, outside.depth) + 1};
  }

  uint32_t Place(Step step) {
    const uint32_t position = Narrow(steps.size());
    if (step.inside == kItself) step.inside = position;
    steps.push_back(step);
    return position;
  }

  const Trees& trees_;
  std::vector<State> states_;
  std::vector<Subtree> subtrees_;
  std::unordered_map<int64_t, uint32_t> key_starts_;
  KeySet<T> set_;
};

}  // namespace

template <class T>
void Forest<T>::Write(const Trees& trees, TableWriter& table) {
  if (trees.roots.empty()) Invalid("it has no tree");
  const ForestLayout<T> layout(trees);
  table.Put(trees.target_count);
  table.Put(trees.aggregate);
  table.PutArray<int64_t>(layout.features);
  table.PutArray<Root>(layout.roots);
  table.PutArray<Step>(layout.steps);
  table.PutArray<T>(layout.dense_votes);
  table.PutArray<uint32_t>(layout.vote_starts);
  table.PutArray<Vote>(layout.votes);
}

template <class T>
Forest<T>::Forest(TableReader& table)
    : target_count_(table.Get<int64_t>()),
      aggregate_(table.Get<Trees::Aggregate>()),
      features_(table.GetArray<int64_t>()),
      roots_(table.GetArray<Root>()),
      steps_(table.GetArray<Step>()),
      dense_votes_(table.GetArray<T>()),
      vote_starts_(table.GetArray<uint32_t>()),
      votes_(table.GetArray<Vote>()) {}

template void Forest<float>::Write(const Trees&, TableWriter&);
template void Forest<double>::Write(const Trees&, TableWriter&);
template Forest<float>::Forest(TableReader&);
template Forest<double>::Forest(TableReader&);

}  // namespace mortise::aicpu
