#include "tools/check/generate/pairwise.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <ranges>

#include "tools/check/generate/scenario.hpp"

namespace mortise::host {
namespace {

using Level = PairwiseCover::Level;

// A level is added to a row only while the row stays this cheap, or hardly dearer than it was.
constexpr double kCheapRow = 1e6;
// Two sizes are tried together only up to this cost. Each has been tried with all else.
constexpr double kDearestPairOfSizes = 1.2e7;
constexpr double kDearestPlainPair = 2.5e6;

Row With(Row row, std::initializer_list<Level> levels) {
  for (const auto& [factor, level] : levels) row[factor] = level;
  return row;
}

std::pair<Level, Level> Ordered(Level a, Level b) { return std::minmax(a, b); }

// Which forms are valid depends on the version and the type.
bool IsPrimary(const Factor& factor) {
  return factor.kind == Factor::Kind::kForm || factor.kind == Factor::Kind::kOpset ||
         factor.kind == Factor::Kind::kType;
}

}  // namespace

PairwiseCover::PairwiseCover(const CaseSpace& space, Probe probe)
    : factors_(space.factors()), space_(space), probe_(std::move(probe)) {}

std::optional<double> PairwiseCover::CostOf(const Row& row) {
  const auto [known, is_new] = costs_.try_emplace(row);
  if (is_new) known->second = probe_(row);
  return known->second;
}

bool PairwiseCover::IsAffordable(const Row& row, double dearest) {
  if (!costs_.contains(row) && space_.SketchOf(row, {}).transform(LeastCostOf) > dearest) return false;
  return CostOf(row).value_or(HUGE_VAL) <= dearest;
}

std::vector<Level> PairwiseCover::AllLevels() const {
  std::vector<Level> levels;
  for (size_t factor = 0; factor < factors_.size(); ++factor) {
    const size_t count = factors_[factor].levels.size();
    for (size_t level = 0; count > 1 && level < count; ++level) levels.emplace_back(factor, level);
  }
  return levels;
}

bool PairwiseCover::FindAnchor(const std::vector<Row>& hints) {
  constexpr int kRandomRows = 300;
  const auto accepts = [&](Row row) { return CostOf(anchor_ = std::move(row)).has_value(); };
  const Row plainest = space_.PlainestRow();
  if (std::ranges::any_of(hints, accepts) || accepts(plainest)) return true;
  const std::vector<Level> levels = AllLevels();
  if (std::ranges::any_of(levels, [&](Level level) { return accepts(With(plainest, {level})); })) return true;
  // Hardware often wants its own type, together with whole tiles or one shape of kernel.
  for (const Level& first : levels) {
    const Factor& factor = factors_[first.first];
    if (first.second == 0 || (!IsPrimary(factor) && factor.kind != Factor::Kind::kProportions)) continue;
    const auto accepts_with = [&](Level second) {
      return second.second > 0 && accepts(With(plainest, {first, second}));
    };
    if (std::ranges::any_of(levels, accepts_with)) return true;
  }
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): a verdict must be repeatable.
  for (int i = 0; i < kRandomRows; ++i) {
    Row row = plainest;
    for (size_t factor = 0; factor < row.size(); ++factor) {
      if (random() % 4 == 0) row[factor] = random() % factors_[factor].levels.size();
    }
    if (accepts(row)) return true;
  }
  return false;
}

const std::map<Level, Row>& PairwiseCover::FindWitnesses() {
  const std::vector<Level> levels = AllLevels();
  for (const Level& level : levels) {
    if (const Row row = With(anchor_, {level}); CostOf(row)) witnesses_[level] = row;
  }
  // A level may be accepted only with another, as a group that is depthwise.
  for (const Level& level : levels) {
    const bool is_type = factors_[level.first].kind == Factor::Kind::kType;
    for (auto other = levels.begin(); !witnesses_.contains(level) && other != levels.end(); ++other) {
      if (other->first == level.first || (is_type && !IsPrimary(factors_[other->first]))) continue;
      if (const Row row = With(anchor_, {level, *other}); CostOf(row)) witnesses_[level] = row;
    }
  }
  return witnesses_;
}

// Another type may have another kernel or a wider tolerance. NaN hides what it touches, an axis of 1 hides how it is
// walked, and an empty tensor hides everything. So a row with such a level says little about its other pairs.
bool PairwiseCover::IsWeak(Level level) const {
  const auto [index, choice] = level;
  const Factor& factor = factors_[index];
  if (choice == anchor_[index]) return false;
  switch (factor.kind) {
    case Factor::Kind::kType:
      return true;
    case Factor::Kind::kNumbers:
      return choice >= std::to_underlying(Numbers::kLarge);
    case Factor::Kind::kSize:
    case Factor::Kind::kProportions:
      return choice == 1;
    case Factor::Kind::kForm:
      return std::ranges::any_of(std::array{"[0,", ",0,", ",0]", "[0]"}, [&](const char* empty) {
        return NodeForm(factor.levels[choice]).inputs.at(0).contains(empty);
      });
    default:
      return false;
  }
}

bool PairwiseCover::HasWeakLevel(const Row& row) const {
  return std::ranges::any_of(std::views::iota(size_t{0}, row.size()),
                             [&](size_t factor) { return IsWeak({factor, row[factor]}); });
}

std::vector<Row> PairwiseCover::PlainPairs() {
  using enum Factor::Kind;
  std::vector<Level> levels(std::from_range, witnesses_ | std::views::keys);
  std::erase_if(levels, [&](Level level) {
    const Factor& factor = factors_[level.first];
    const bool is_longest = factor.kind == kSize && level.second + 1 == factor.levels.size();
    const bool changes_meaning = std::ranges::contains(std::array{kForm, kChain, kSetting, kInput}, factor.kind);
    return level.second == anchor_[level.first] || IsWeak(level) || (!is_longest && !changes_meaning);
  });
  std::vector<Row> rows;
  for (const auto [first, second] : std::views::cartesian_product(levels, levels)) {
    if (first.first >= second.first) continue;
    if (Row row = With(anchor_, {first, second}); IsAffordable(row, kDearestPlainPair)) rows.push_back(std::move(row));
  }
  return rows;
}

bool PairwiseCover::IsSize(Level level) const {
  const Factor::Kind kind = factors_[level.first].kind;
  return level.second > 1 && (kind == Factor::Kind::kSize || kind == Factor::Kind::kProportions);
}

std::vector<Row> PairwiseCover::CoverPairs() {
  std::vector<Level> levels(std::from_range, witnesses_ | std::views::keys);
  std::vector<Row> rows;
  Cover(levels | std::views::filter([&](Level level) { return !IsWeak(level); }) | std::ranges::to<std::vector>(),
        rows);
  Cover(levels, rows);
  return rows;
}

void PairwiseCover::Cover(const std::vector<Level>& levels, std::vector<Row>& rows) {
  const bool allows_weak = std::ranges::any_of(levels, [&](Level level) { return IsWeak(level); });
  for (const auto [first, second] : std::views::cartesian_product(levels, levels)) {
    const Pair pair{first, second};
    if (first.first >= second.first || covered_.contains(pair)) continue;
    std::optional<Row> row = RowWith(pair, allows_weak);
    if (!row) continue;
    Fill(*row, pair, levels);
    std::vector<Level> present;
    std::ranges::copy_if(levels, std::back_inserter(present),
                         [&](Level level) { return (*row)[level.first] == level.second; });
    for (const auto [a, b] : std::views::cartesian_product(present, present)) {
      if (a < b) covered_.emplace(a, b);
    }
    rows.push_back(*std::move(row));
  }
}

std::optional<Row> PairwiseCover::RowWith(const Pair& pair, bool allows_weak) {
  const bool are_sizes = IsSize(pair.first) && IsSize(pair.second);
  for (const Row* base : {&anchor_, &witnesses_.at(pair.first), &witnesses_.at(pair.second)}) {
    Row row = With(*base, {pair.first, pair.second});
    if (!allows_weak && HasWeakLevel(row)) continue;
    if (IsAffordable(row, are_sizes ? kDearestPairOfSizes : kMostOperationsInACase)) return row;
  }
  return std::nullopt;
}

// Gives each other factor in turn the level that adds the most new pairs.
void PairwiseCover::Fill(Row& row, const Pair& kept, const std::vector<Level>& levels) {
  constexpr size_t kTriesForAFactor = 3;
  const double most = std::max(kCheapRow, 1.25 * CostOf(row).value());
  std::vector<Level> settled{kept.first, kept.second};
  for (size_t turn = 0; turn < row.size(); ++turn) {
    // Starting elsewhere each time spreads the combinations of three.
    const size_t factor = (turn + covered_.size()) % row.size();
    if (factor == kept.first.first || factor == kept.second.first || factors_[factor].levels.size() == 1) continue;
    std::vector<std::pair<ptrdiff_t, Level>> gains;
    for (const Level& level : levels) {
      if (level.first != factor) continue;
      const auto is_new = [&](Level other) { return !covered_.contains(Ordered(level, other)); };
      if (const ptrdiff_t gain = std::ranges::count_if(settled, is_new); gain > 0) gains.emplace_back(-gain, level);
    }
    std::ranges::sort(gains);
    for (const auto& [gain, level] : gains | std::views::take(kTriesForAFactor)) {
      if (!IsAffordable(With(row, {level}), most)) continue;
      row[factor] = level.second;
      break;
    }
    settled.emplace_back(factor, row[factor]);
  }
}

}  // namespace mortise::host
