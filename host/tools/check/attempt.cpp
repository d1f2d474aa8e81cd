#include "tools/check/attempt.hpp"

#include <algorithm>
#include <ranges>

namespace mortise::host {
namespace {

// A scenario that cannot be built is no fault of the store's.
template <class Body>
StepResult WithCase(const Bench& bench, const Scenario& scenario, size_t data_sets, const Body& body) {
  Case test;
  try {
    test = BuildCase(scenario, bench.stores(), data_sets);
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument && error.code() != Code::kUnsupported) throw;
    return {Outcome::kInvalid};
  }
  return body(test);
}

// Only a model that has its shapes shows whether it is valid, and what it costs. Returns whether that changes it.
bool ShowAllShapes(Scenario& scenario) {
  bool has_changed = std::exchange(scenario.sketch.known, Known::kShapes) != Known::kShapes;
  for (InputSpec& input : scenario.sketch.inputs) {
    if (input.listed && !std::exchange(input.is_constant, true)) has_changed = true;
  }
  return has_changed;
}

// A second run of the same shapes shows what a store wrongly keeps from the first.
size_t DataSetsFor(const Attempt& attempt, const Scenario& scenario) {
  constexpr size_t kMostElementsToRunTwice = 20000;
  const auto is_small = [](const InputSpec& input) { return ElementCount(input.shape) <= kMostElementsToRunTwice; };
  if (attempt.rigour == Rigour::kConcurrent) return 2;
  return attempt.later.empty() && std::ranges::all_of(scenario.sketch.inputs, is_small) ? 2 : 1;
}

class Shrinker {
 public:
  Shrinker(const Prover& prover, Attempt attempt, StepResult& result)
      : prover_(prover), best_(std::move(attempt)), result_(result) {}

  Attempt Run(const Row& anchor) {
    Try([](Attempt& attempt) { attempt.twin.reset(); });
    DropLaterSizes();
    ResetLevels(anchor);
    for (const auto& [letter, size] : Sizes(best_.first.ToSketch().value().sizes)) Bisect(letter, size);
    return std::move(best_);
  }

 private:
  // Keeps the change if the attempt still fails. Each crash costs a new process, and each hang the whole time limit.
  template <class Change>
  bool Try(const Change& change) {
    constexpr int kMostCrashes = 40;
    Attempt changed = best_;
    change(changed);
    const std::optional<Scenario> scenario = changed.ToScenario();
    if (has_hung_ || crash_count_ >= kMostCrashes || !scenario || ToString(*scenario) == ToString(*best_.ToScenario()))
      return false;
    StepResult result = prover_.Probe(changed);
    if (result.outcome == Outcome::kPassed) result = prover_.Try(changed);
    has_hung_ = result.outcome == Outcome::kHung;
    crash_count_ += result.outcome == Outcome::kCrashed ? 1 : 0;
    if (!result.has_failed() || has_hung_) return false;
    best_ = std::move(changed);
    result_ = std::move(result);
    return true;
  }

  void DropLaterSizes() {
    for (size_t chunk = best_.later.size(); chunk > 0; chunk /= 2) {
      for (size_t at = 0; at + chunk <= best_.later.size();) {
        const auto drop = [&](Attempt& attempt) {
          attempt.later.erase(attempt.later.begin() + at, attempt.later.begin() + at + chunk);
        };
        if (!Try(drop)) at += chunk;
      }
    }
  }

  // A level may be needed only by another, so this goes round twice.
  void ResetLevels(const Row& anchor) {
    for (size_t turn = 0; turn < 2 * anchor.size(); ++turn) {
      const size_t factor = turn % anchor.size();
      const auto reset_to = [&](size_t level) {
        return best_.first.row[factor] == level || Try([&](Attempt& attempt) { attempt.first.row[factor] = level; });
      };
      if (!reset_to(0)) reset_to(anchor[factor]);
    }
  }

  // A fault need not show at every larger size, so this finds a small size and not the smallest.
  void Bisect(char letter, int64_t size) {
    const auto fails_at = [&](int64_t smaller) {
      return Try([&](Attempt& attempt) {
        attempt.first.sizes[letter] = smaller;
        if (attempt.twin && attempt.twin->space == attempt.first.space && !attempt.twin->sizes.contains(letter))
          attempt.twin->sizes[letter] = smaller;
      });
    };
    if (size <= 1 || fails_at(1)) return;
    for (int64_t passes = 1; size - passes > 1;) {
      const int64_t middle = (passes + size) / 2;
      (fails_at(middle) ? size : passes) = middle;
    }
  }

  const Prover& prover_;
  Attempt best_;
  StepResult& result_;
  int crash_count_ = 0;
  bool has_hung_ = false;
};

}  // namespace

std::optional<Scenario> Attempt::ToScenario() const {
  std::optional<Sketch> sketch = first.ToSketch();
  if (!sketch) return std::nullopt;
  Scenario scenario{*std::move(sketch), twin ? twin->ToSketch() : std::nullopt, sharing};
  if (twin && !scenario.twin) return std::nullopt;
  if (scenario.twin) scenario.twin->opset = scenario.sketch.opset;
  for (Sizes sizes : later) {
    sizes.insert_range(first.sizes);
    scenario.later.push_back(first.space->SketchOf(first.row, sizes).value_or(scenario.sketch));
  }
  return scenario;
}

StepResult Prover::Probe(const Attempt& attempt) const {
  const std::optional<Scenario> scenario = attempt.ToScenario();
  if (!scenario) return {Outcome::kInvalid};
  const auto probe = [&](const Scenario& probed) {
    return WithCase(bench_, probed, 0, [&](const Case& test) { return ProbeCase(bench_, test); });
  };
  return journal_.Step([&] {
    Scenario plain = *scenario;
    if (!ShowAllShapes(plain)) return probe(plain);
    const StepResult with_shapes = probe(plain);
    StepResult result = with_shapes.outcome == Outcome::kInvalid ? with_shapes : probe(*scenario);
    result.amount = with_shapes.amount;
    return result;
  });
}

StepResult Prover::Try(const Attempt& attempt) const {
  const std::optional<Scenario> scenario = attempt.ToScenario();
  if (!scenario) return {Outcome::kInvalid};
  return journal_.Step([&] {
    return WithCase(bench_, *scenario, DataSetsFor(attempt, *scenario),
                    [&](Case& test) { return TryCase(bench_, test, attempt.rigour); });
  });
}

Case Prover::CaseOf(const Attempt& attempt) const {
  const Scenario scenario = attempt.ToScenario().value();
  return BuildCase(scenario, bench_.stores(), DataSetsFor(attempt, scenario));
}

Attempt Prover::Shrink(Attempt attempt, const Row& anchor, StepResult& result) const {
  return result.outcome == Outcome::kHung ? attempt : Shrinker(*this, std::move(attempt), result).Run(anchor);
}

}  // namespace mortise::host
