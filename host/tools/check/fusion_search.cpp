#include "tools/check/fusion_search.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "ops/op_def.hpp"
#include "ops/schema.hpp"

namespace mortise::host {
namespace {

using Role = Link::Role;

// A store that takes whole subgraphs would form groups without end.
constexpr size_t kLongestChain = 4;
constexpr size_t kMostChainsToExtend = 12;
// Of one type of group and one head: so many sequences of operators each get a cover, and more share one.
constexpr size_t kMostCoversForAHead = 4;

std::vector<Chain> ChainsOf(std::initializer_list<Role> roles) {
  std::vector<Chain> chains{{}};
  for (const Role role : roles) {
    std::vector<Chain> longer;
    for (const auto& [chain, link] : std::views::cartesian_product(chains, Links())) {
      if (link.role == role) longer.emplace_back(chain).push_back(&link);
    }
    chains = std::move(longer);
  }
  return chains;
}

// A group may be claimed only whole, so that no shorter chain leads to it.
std::vector<Chain> UsualLongChains() {
  std::vector<Chain> chains = ChainsOf({Role::kAffine, Role::kActivation});
  chains.append_range(ChainsOf({Role::kResidual, Role::kActivation}));
  chains.append_range(ChainsOf({Role::kAffine, Role::kResidual}));
  chains.append_range(ChainsOf({Role::kAffine, Role::kAffine}));
  for (Chain& chain : ChainsOf({Role::kActivation, Role::kOther})) {
    if (chain[0]->name == "Relu") chains.push_back(std::move(chain));
  }
  for (Chain& chain : ChainsOf({Role::kAffine, Role::kResidual, Role::kActivation})) {
    if (chain[1]->name == "Add(residual)") chains.push_back(std::move(chain));
  }
  return chains;
}

// One of each kind, and those that differ in the shape of an operand.
std::vector<Chain> UsualLinks() {
  constexpr std::array kNames{"Relu",
                              "BatchNormalization",
                              "Add(channels)",
                              "Add(columns)",
                              "Add(residual)",
                              "Softmax, MatMul",
                              "Conv(pointwise)",
                              "Conv(depthwise)",
                              "Cast, Mul(scalar)",
                              "QuantizeLinear(of dequantised inputs)"};
  std::vector<Chain> chains;
  for (const Link& link : Links()) {
    if (std::ranges::contains(kNames, link.name)) chains.push_back({&link});
  }
  return chains;
}

// Any other is offered a longer chain only where a shorter one has formed a group.
bool IsUsualHead(const std::string& type, const Store& store) {
  constexpr std::array kTypes{"BatchNormalization", "Conv", "ConvTranspose", "Gemm", "MatMul"};
  return std::ranges::contains(kTypes, type) ||
         (store.ops().contains(type) && FindOpDef("", type)->work_rule != nullptr);
}

// Short ones first, and a longer one only if it has a link in a new position.
std::vector<Chain> Representatives(std::vector<Chain> chains) {
  std::ranges::stable_sort(chains, {}, &Chain::size);
  std::set<std::pair<bool, const Link*>> seen;
  std::erase_if(chains, [&](const Chain& chain) {
    bool is_new = false;
    for (const Link* link : chain) is_new = seen.emplace(link == chain[0], link).second || is_new;
    return !is_new;
  });
  return chains;
}

class HeadSearch {
 public:
  HeadSearch(const Prover& prover, const Store& store, std::string head, FoundFusions& found)
      : prover_(prover), store_(store), head_(std::move(head)), found_(found) {}

  void Run(const std::map<size_t, Row>& anchors) {
    const auto spaces = SpacesOf({"", head_}, store_);
    if (spaces.empty()) return;
    const CaseSpace& space = *spaces[0];
    std::vector<Row> rows{anchors.contains(0) ? anchors.at(0) : space.PlainestRow()};
    std::vector<Chain> singles;
    for (const Link& link : Links()) singles.push_back({&link});
    Offer(singles, rows[0]);
    if (IsUsualHead(head_, store_)) {
      for (const Row& row : Neighbours(space, rows[0])) {
        if (!Offer(UsualLinks(), row)) continue;
        Offer(singles, row);
        if (rows.size() < 2) rows.push_back(row);
      }
      for (const Row& row : rows) Offer(UsualLongChains(), row);
    }
    Extend();
    for (const auto& [group, chains] : formed_) AddSubjects(group, chains);
  }

 private:
  // A group may need what its head does not: constant weights, a pointwise kernel, whole tiles or another type.
  static std::vector<Row> Neighbours(const CaseSpace& space, const Row& anchor) {
    constexpr size_t kLevelsOfEach = 4;
    std::vector<Row> rows;
    for (const auto& [index, factor] : space.factors() | std::views::enumerate) {
      using enum Factor::Kind;
      if (!std::ranges::contains(std::array{kForm, kType, kSetting, kInput, kProportions}, factor.kind)) continue;
      for (size_t level = 0; level < std::min(factor.levels.size(), kLevelsOfEach); ++level) {
        if (level != anchor[index]) rows.emplace_back(anchor)[index] = level;
      }
    }
    return rows;
  }

  // Returns whether any formed a group that it had not formed before.
  bool Offer(const std::vector<Chain>& chains, Row row) {
    const std::shared_ptr<const CaseSpace> space = SpacesOf({.type = head_, .chains = chains}, store_)[0];
    bool has_found = false;
    for (size_t i = 0; i < chains.size() && !found_.failed; ++i) {
      row[space->IndexOf(Factor::Kind::kChain)] = i;
      const Attempt attempt{{space, row}};
      const StepResult result = prover_.Probe(attempt);
      found_.offer_count += result.outcome != Outcome::kInvalid ? 1 : 0;
      if (result.has_failed()) std::tie(found_.failure, found_.failed) = std::pair(result, attempt);
      if (result.outcome != Outcome::kPassed || result.groups.empty()) continue;
      if (!rows_.try_emplace({result.groups[0], chains[i]}, row).second) continue;
      formed_[result.groups[0]].push_back(chains[i]);
      has_found = true;
    }
    return has_found;
  }

  void Extend() {
    for (size_t length = 1; length < kLongestChain; ++length) {
      std::set<std::string> extended;
      for (const auto& [group, chains] : auto(formed_)) {
        for (const Chain& chain : chains) {
          if (chain.size() != length || extended.size() >= kMostChainsToExtend ||
              !extended.insert(OperatorsOf(chain)).second)
            continue;
          std::vector<Chain> longer;
          for (const Link& link : Links()) {
            if (link.role != Role::kQuantized) longer.emplace_back(chain).push_back(&link);
          }
          Offer(longer, rows_.at({group, chain}));
        }
      }
    }
  }

  void AddSubjects(const std::string& group, const std::vector<Chain>& chains) {
    std::map<std::string, std::vector<Chain>> by_operators;
    for (const Chain& chain : chains) by_operators[OperatorsOf(chain)].push_back(chain);
    if (by_operators.size() > kMostCoversForAHead) by_operators = {{"", chains}};
    for (const std::vector<Chain>& alike : by_operators | std::views::values) {
      Subject subject{"", head_, group, Representatives(alike)};
      Row& hint = subject.hints[0] = rows_.at({group, subject.chains[0]});
      hint[SpacesOf(subject, store_)[0]->IndexOf(Factor::Kind::kChain)] = 0;
      found_.subjects.push_back(std::move(subject));
    }
  }

  const Prover& prover_;
  const Store& store_;
  std::string head_;
  FoundFusions& found_;
  std::map<std::string, std::vector<Chain>> formed_;   // By the type of group.
  std::map<std::pair<std::string, Chain>, Row> rows_;  // In which each first formed.
};

}  // namespace

FoundFusions FindFusions(const Prover& prover, const Store& store, std::vector<std::string> heads,
                         const std::map<std::string, std::map<size_t, Row>>& anchors) {
  if (heads.empty()) {
    std::set<std::string> types;
    for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas()) {
      if (schema.domain().empty()) types.insert(schema.Name());
    }
    heads.assign_range(types);
  }
  FoundFusions found;
  for (const std::string& head : heads) {
    if (!found.failed)
      HeadSearch(prover, store, head, found).Run(anchors.contains(head) ? anchors.at(head) : std::map<size_t, Row>());
  }
  return found;
}

std::string NameOfGroup(const Subject& group) {
  const std::string first = OperatorsOf(group.chains[0]);
  const bool are_alike =
      std::ranges::all_of(group.chains, [&](const Chain& chain) { return OperatorsOf(chain) == first; });
  return StrCat(group.group, " (", group.type, ", ", are_alike ? first : "...", ")");
}

}  // namespace mortise::host
