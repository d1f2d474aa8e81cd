#include "tools/check/examination.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "tools/check/generate/pairwise.hpp"

namespace mortise::host {
namespace {

using Kind = Factor::Kind;

// Every remainder of the usual vectors, and each side of the usual tiles, blocks and index types.
constexpr int64_t kSweptSizes[] = {2,   3,   4,   5,   6,   7,   8,    9,    10,   11,   12,   13,   14,   15,  16,
                                   17,  23,  24,  31,  33,  47,  48,   63,   64,   65,   96,   127,  128,  129, 255,
                                   256, 257, 384, 511, 512, 513, 1023, 1024, 1025, 2048, 4096, 8195, 66003};
// The first two are a decoder's step, and the last is the capacity.
constexpr int64_t kShortLengths[] = {4, 5, 2, 16, 35};
constexpr int64_t kLongLengths[] = {4, 5, 64, 257, 1030, 1031};
// Rows that cost more are not varied further.
constexpr double kLightRow = 3e5;
constexpr double kDearestSweptRow = 1e7;
constexpr double kDearestCrossing = 1.5e7;

// The examination ends at the first failure.
struct Failure : std::exception {
  Failure(Attempt failed, StepResult how) : attempt(std::move(failed)), result(std::move(how)) {}

  Attempt attempt;
  StepResult result;
};

// Sizes at which the twin's weights have the shape of the first's, though its attributes lay them out otherwise.
std::optional<Variant> FitWeights(const Sketch& first, Variant twin) {
  const std::optional<Sketch> sketch = twin.ToSketch();
  const InputSpec* wanted = WeightsOf(first);
  if (!sketch || wanted == nullptr || WeightsOf(*sketch) == nullptr) return std::nullopt;
  std::vector<Sizes> candidates{{}};
  for (const auto& [letter, size] : sketch->sizes) {
    for (const int64_t other : {size / 2, size * 2, size / 4})
      candidates.push_back({{letter, std::max<int64_t>(other, 1)}});
    for (const auto& [other, other_size] : sketch->sizes) candidates.push_back({{letter, other_size}, {other, size}});
  }
  for (Sizes& sizes : candidates) {
    twin.sizes = std::move(sizes);
    const std::optional<Sketch> fitted = twin.ToSketch();
    const InputSpec* weights = fitted ? WeightsOf(*fitted) : nullptr;
    if (weights != nullptr && weights->shape == wanted->shape) return twin;
  }
  return std::nullopt;
}

// Doubling one size or another, and exchanging two, give equal counts of elements.
std::vector<Sizes> OtherSizes(const Sizes& sizes) {
  std::vector<Sizes> others;
  for (const auto& [letter, size] : sizes) others.push_back({{letter, 2 * size}});
  for (const auto& [letter, size] : sizes) {
    for (const auto& [other, other_size] : sizes) {
      if (letter < other && size != other_size) others.push_back({{letter, other_size}, {other, size}});
    }
  }
  for (const auto& [letter, size] : sizes)
    others.append_range(std::array<Sizes, 2>{{{{letter, 1}}, {{letter, size + 70}}}});
  others.emplace_back();
  return others;
}

class SpaceExamination {
 public:
  SpaceExamination(const Prover& prover, const Subject& subject, std::shared_ptr<const CaseSpace> space,
                   Examination& found)
      : prover_(prover),
        subject_(subject),
        space_(std::move(space)),
        found_(found),
        cover_(*space_, [this](const Row& row) { return Probe({{space_, row}}); }) {}

  const Row& anchor() const { return cover_.anchor(); }
  bool FindAnchor(const std::vector<Row>& hints) { return cover_.FindAnchor(hints); }

  // Returns false if the reference lacks the operator.
  bool TryEachLevel() {
    if (Try({.first = At(anchor()), .rigour = Rigour::kReloaded}).outcome == Outcome::kUnchecked) return false;
    witnesses_ = cover_.FindWitnesses();
    std::set<Row> tried{anchor()};
    for (const auto& [level, row] : witnesses_) {
      const Kind kind = space_->factors()[level.first].kind;
      const bool changes_task =
          kind == Kind::kSetting || kind == Kind::kInput || kind == Kind::kChain || kind == Kind::kProportions;
      if (tried.insert(row).second)
        Try({.first = At(row), .rigour = changes_task ? Rigour::kReloaded : Rigour::kPlain});
    }
    for (const auto& [index, factor] : space_->factors() | std::views::enumerate) {
      for (const auto& [level, name] : factor.levels | std::views::enumerate) {
        const Row row = With(anchor(), index, level);
        if (!witnesses_.contains({index, level}) && refused_.contains(row))
          found_.coverage.refused[factor.name].insert(name);
      }
    }
    return true;
  }

  void TryPairs() {
    for (const Row& row : cover_.PlainPairs()) Try({At(row)});
    for (const Row& row : cover_.CoverPairs()) {
      if (Try({At(row)}).outcome == Outcome::kPassed && !cover_.HasWeakLevel(row))
        light_rows_.push_back(WithSmallSizes(row));
    }
    found_.coverage.pairs += cover_.covered_pair_count();
    std::erase_if(light_rows_, [&](const Row& row) { return !IsAffordable({At(row)}, kLightRow); });
  }

  // Each size goes with another of the rows so far, which also brings together levels in threes and fours.
  void SweepSizes() {
    size_t turn = 0;
    for (const Factor& factor : space_->factors()) {
      if (factor.kind != Kind::kSize) continue;
      const auto letter = static_cast<char>(factor.subject);
      const auto witness = witnesses_.find({&factor - space_->factors().data(), 1});
      for (const int64_t size : kSweptSizes) {
        const auto passes = [&](const Row& row) {
          const Attempt attempt{{space_, row, {{letter, size}}}};
          const std::optional<Sketch> sketch = attempt.first.ToSketch();
          return sketch && sketch->sizes.contains(letter) && IsAffordable(attempt, kDearestSweptRow) &&
                 Try(attempt).outcome == Outcome::kPassed;
        };
        if (!light_rows_.empty() && passes(light_rows_[turn++ % light_rows_.size()])) continue;
        passes(witness != witnesses_.end() ? witness->second : anchor());
      }
    }
  }

  // A blocked kernel's later blocks are reached only where several axes are long at once. Each two axes, and then all,
  // take the largest of these sizes that is affordable.
  void CrossBlocks() {
    constexpr std::array<std::pair<int64_t, int64_t>, 4> kSizes{{{259, 1031}, {131, 515}, {67, 259}, {35, 131}}};
    const Sizes plain = At(anchor()).ToSketch().value().sizes;
    const auto tries = [&](Sizes sizes, double dearest) {
      const Attempt attempt{{space_, anchor(), std::move(sizes)}};
      return IsAffordable(attempt, dearest) && Try(attempt).outcome == Outcome::kPassed;
    };
    for (const auto [a, b] : std::views::cartesian_product(plain | std::views::keys, plain | std::views::keys)) {
      for (const auto& [shorter, longer] : kSizes) {
        if (a == b || tries({{a, shorter}, {b, longer}}, kDearestCrossing)) break;
      }
    }
    for (const auto& [shorter, longer] : kSizes) {
      Sizes all = plain;
      for (int64_t next = shorter; int64_t& size : all | std::views::values) size = next += 2;
      if (plain.size() < 3 || tries(std::move(all), 4 * kDearestCrossing)) break;
    }
  }

  // Two nodes that differ in one thing find a cache whose key leaves that out.
  void TryTwins(std::vector<Variant>& of_earlier_subjects) {
    const Variant first = At(RowWithWeights());
    std::vector<Variant> own{first};
    for (const Variant& base : {first, At(With(first.row, space_->IndexOf(Kind::kProportions), kWholeTiles))}) {
      for (const Sharing sharing : {Sharing::kNothing, Sharing::kWeights, Sharing::kAllButWeights, Sharing::kNearlyAll})
        TryTwin(base, base, sharing);
    }
    for (const auto& [level, witness] : witnesses_) {
      const auto [factor, index] = level;
      const Kind kind = space_->factors()[factor].kind;
      if (kind == Kind::kOpset || kind > Kind::kSize || index == first.row[factor]) continue;
      const Variant twin = At(With(first.row, factor, index));
      if (kind == Kind::kSize && Probe({twin}).value_or(0) > kLightRow) continue;
      TryTwin(first, twin, Sharing::kAll);
      if (kind == Kind::kChain) TryTwin(twin, twin, Sharing::kWeights);
      if (kind != Kind::kSetting) continue;
      own.push_back(twin);
      for (size_t other = 1; other < index; ++other) TryTwin(At(With(first.row, factor, other)), twin, Sharing::kAll);
    }
    const Sketch sketch = first.ToSketch().value();
    if (WeightsOf(sketch) == nullptr || WeightsOf(sketch)->shape.size() < 2 || !sketch.domain.empty()) return;
    for (const Variant& other : of_earlier_subjects) {
      const bool is_plain = other.row == other.space->PlainestRow();
      if (other.ToSketch()->type == sketch.type && !is_plain) continue;
      if (const std::optional<Variant> twin = FitWeights(sketch, other)) TryTwin(first, *twin, Sharing::kAll);
    }
    if (subject_.chains.empty()) of_earlier_subjects.append_range(own);
  }

  void TryManyShapes() {
    constexpr size_t kRowsBesidesTheAnchor = 12;
    std::vector<Row> rows{anchor()};
    rows.append_range(light_rows_ | std::views::stride(light_rows_.size() / kRowsBesidesTheAnchor + 1));
    for (const Row& row : rows) {
      const Attempt attempt{.first = At(row), .later = OtherSizes(At(row).ToSketch().value().sizes)};
      if (!Probe({attempt.first})) continue;
      if (const StepResult result = Try(attempt); result.outcome == Outcome::kPassed)
        found_.coverage.most_shapes = std::max(found_.coverage.most_shapes, static_cast<size_t>(result.amount));
    }
  }

  // Each axis of the plainest case grows as a decoder's length does. Returns those that the store takes as lengths.
  std::string TryEachAxisAsLength() {
    std::string taken;
    for (const char letter : Sizes(At(anchor()).ToSketch().value().sizes) | std::views::keys) {
      if (TakesLength(anchor(), letter, kShortLengths)) taken += letter;
    }
    return taken;
  }

  // Each other choice goes with one of the axes that were taken. Other operands may have other axes, so they go with
  // any.
  void TryLevelsWithLengths(const std::string& taken) {
    for (const char letter : taken) TakesLength(anchor(), letter, kLongLengths);
    std::set<Row> tried{anchor()};
    for (size_t turn = 0; const auto& [level, row] : witnesses_) {
      const Kind kind = space_->factors()[level.first].kind;
      const bool changes_operands = kind == Kind::kForm || kind == Kind::kInput;
      if (kind >= Kind::kSize || kind == Kind::kOpset || (taken.empty() && !changes_operands)) continue;
      if (!tried.insert(row).second) continue;
      std::string letters(std::from_range, Sizes(At(row).ToSketch().value().sizes) | std::views::keys);
      const auto was_taken = [&](char letter) { return taken.contains(letter); };
      if (!changes_operands && std::ranges::any_of(letters, was_taken)) std::erase_if(letters, std::not_fn(was_taken));
      if (!letters.empty()) TakesLength(row, letters[turn++ % letters.size()], kShortLengths);
    }
  }

  // Runs must be long enough to overlap.
  void TryConcurrently() {
    constexpr double kLongEnough = 3e7;
    std::pair<double, Row> longest{0, anchor()};
    for (const auto& [level, row] : witnesses_) {
      const Kind kind = space_->factors()[level.first].kind;
      if (kind != Kind::kSize && kind != Kind::kProportions && kind != Kind::kForm) continue;
      if (const double cost = Probe({At(row)}).value_or(0); cost <= kLongEnough)
        longest = std::max(longest, {cost, row});
    }
    Try({.first = At(longest.second), .rigour = Rigour::kConcurrent});
  }

 private:
  static constexpr size_t kWholeTiles = 3;  // The level of proportions at which every size is 16.

  static Row With(Row row, size_t factor, size_t level) {
    row[factor] = level;
    return row;
  }
  Variant At(Row row) const {
    // A recipe that keeps its sizes has only one level of proportions.
    for (const auto& [factor, level] : std::views::zip(space_->factors(), row))
      level = std::min(level, factor.levels.size() - 1);
    return {space_, std::move(row)};
  }

  bool TakesLength(const Row& row, char letter, std::span<const int64_t> lengths) {
    if (!IsAffordable({{space_, row, {{letter, lengths.back()}}}}, kDearestSweptRow)) return false;
    Attempt attempt{.first = At(row), .rigour = Rigour::kDecoding};
    for (const int64_t length : lengths) attempt.later.push_back({{letter, length}});
    return Try(attempt).lengths > 0;
  }

  Row WithSmallSizes(Row row) const {
    for (const auto& [factor, level, plain] : std::views::zip(space_->factors(), row, anchor())) {
      if ((factor.kind == Kind::kSize || factor.kind == Kind::kProportions) && level > 1) level = plain;
    }
    return row;
  }

  Row RowWithWeights() const {
    const auto has_weights = [&](const Row& row) { return WeightsOf(At(row).ToSketch().value()) != nullptr; };
    auto rows = witnesses_ | std::views::values;
    const auto found = std::ranges::find_if(rows, has_weights);
    return has_weights(anchor()) || found == rows.end() ? anchor() : *found;
  }

  void TryTwin(const Variant& first, const Variant& twin, Sharing sharing) {
    const std::optional<Sketch> sketch = first.ToSketch();
    if (!sketch) return;
    const Attempt attempt{first, twin.sizes.empty() ? FitWeights(*sketch, twin).value_or(twin) : twin, sharing};
    if (Probe(attempt) && Try(attempt).outcome == Outcome::kPassed) ++found_.coverage.shared_graphs;
  }

  // Notes how far the attempt came. A group counts only if it is of the subject's type.
  StepResult Judge(const Attempt& attempt, StepResult result) {
    if (result.has_failed()) throw Failure(attempt, std::move(result));
    if (result.outcome == Outcome::kPassed && !subject_.group.empty() &&
        !std::ranges::contains(result.groups, subject_.group))
      result.outcome = Outcome::kRefused;
    if (result.outcome > found_.result.outcome && result.outcome != Outcome::kPassed) found_.result = result;
    return result;
  }

  std::optional<double> Probe(const Attempt& attempt) {
    const StepResult result = Judge(attempt, prover_.Probe(attempt));
    if (result.outcome == Outcome::kRefused && !attempt.twin && attempt.first.sizes.empty())
      refused_.insert(attempt.first.row);
    return result.outcome == Outcome::kPassed ? std::optional(result.amount) : std::nullopt;
  }

  // Whether it is accepted, and costs at most that.
  bool IsAffordable(const Attempt& attempt, double dearest) {
    return attempt.first.ToSketch().transform(LeastCostOf) <= dearest && Probe(attempt).value_or(HUGE_VAL) <= dearest;
  }

  StepResult Try(const Attempt& attempt) {
    StepResult result = Judge(attempt, prover_.Try(attempt));
    if (result.outcome != Outcome::kPassed) return result;
    found_.result = result;
    Coverage& coverage = found_.coverage;
    ++coverage.cases;
    coverage.cases_with_lengths += result.lengths > 0 ? 1 : 0;
    coverage.granted.insert_range(result.granted);
    for (const auto& [factor, level] : std::views::zip(space_->factors(), attempt.first.row)) {
      if (!factor.levels[level].empty()) coverage.tried[factor.name].insert(factor.levels[level]);
    }
    for (const auto& [letter, size] : Sizes(attempt.first.ToSketch().value().sizes))
      coverage.longest[letter] = std::max(coverage.longest[letter], size);
    return result;
  }

  const Prover& prover_;
  const Subject& subject_;
  std::shared_ptr<const CaseSpace> space_;
  Examination& found_;
  PairwiseCover cover_;
  std::map<PairwiseCover::Level, Row> witnesses_;
  std::set<Row> refused_;
  std::vector<Row> light_rows_;  // Of the pairwise cover, at small sizes.
};

}  // namespace

std::vector<std::shared_ptr<const CaseSpace>> SpacesOf(const Subject& subject, const Store& store) {
  const Store* lister = store.ops().contains(subject.type) ? &store : nullptr;
  std::vector<std::shared_ptr<const CaseSpace>> spaces;
  for (CaseSpace& space : CaseSpace::Of(subject.domain, subject.type, lister, subject.chains))
    spaces.push_back(std::make_shared<const CaseSpace>(std::move(space)));
  return spaces;
}

Examination Examiner::Examine(const Subject& subject) {
  Examination found;
  for (const auto& [recipe, space] : SpacesOf(subject, store_) | std::views::enumerate) {
    SpaceExamination examination(prover_, subject, space, found);
    try {
      const auto hint = subject.hints.find(recipe);
      if (!examination.FindAnchor(hint != subject.hints.end() ? std::vector<Row>{hint->second} : std::vector<Row>()))
        continue;
      found.anchors[recipe] = examination.anchor();
      if (!examination.TryEachLevel()) continue;
      examination.TryConcurrently();
      const std::string lengths = store_.lengths() ? examination.TryEachAxisAsLength() : "";
      // A reference is compared with itself, so more cases would say little.
      if (store_.is_reference()) continue;
      if (store_.lengths()) examination.TryLevelsWithLengths(lengths);
      examination.TryPairs();
      examination.SweepSizes();
      examination.CrossBlocks();
      examination.TryTwins(with_weights_);
      examination.TryManyShapes();
    } catch (Failure& failure) {
      found.result = std::move(failure.result);
      found.failed = prover_.Shrink(std::move(failure.attempt), examination.anchor(), found.result);
      break;
    }
  }
  return found;
}

}  // namespace mortise::host
