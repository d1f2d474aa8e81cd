#include "tools/check/decoding.hpp"

#include <algorithm>
#include <ranges>

#include "frontend/onnx_file.hpp"
#include "planner/planner.hpp"
#include "tools/check/guarded_run.hpp"

namespace mortise::host {
namespace {

// A session chooses for itself when to plan for lengths, and leaves far more room than a case could fill. So this
// works with a planner of its own.
class DecodingTrial {
 public:
  DecodingTrial(CompiledModel& compiled, StoreId store, const Case& test, const Expectation& expectation,
                StepResult& result)
      : compiled_(compiled),
        store_(store),
        test_(test),
        expectation_(expectation),
        result_(result),
        planner_(compiled, layout_cache_, compiled.model.graph) {}

  void Run() {
    const std::shared_ptr<const Plan> exact = PlanExactly(0);
    if (!exact) return;
    // Without state, and with nothing granted, it is the plan that every case runs.
    if (!compiled_.state.empty()) Check(*exact, 0, 0, Grants::kNone);
    CheckGrants(*exact, 0, 0);
    if (!(*compiled_.stores)[store_].store().lengths()) return;

    const std::shared_ptr<const Plan> plan = PlanForLengths(*exact);
    if (!plan || !LaunchesWithLengths(*plan)) return;
    size_t served = 0;
    for (size_t i = 0; i < test_.data.size(); ++i) {
      const std::vector<RunValue> slots = SlotsOf(i);
      if (!plan->Suits(slots)) continue;
      const int64_t length = plan->lengths->In(slots).value();
      WithContext([&] { return StrCat("with one task for the lengths up to ", plan->lengths->high, ", at ", length); },
                  [&] {
                    Check(*plan, i, length, Grants::kNone);
                    CheckGrants(*plan, i, length);
                  });
      ++served;
    }
    result_.lengths = std::max(result_.lengths, served);
  }

 private:
  std::vector<RunValue> SlotsOf(size_t data_set) const {
    std::vector<RunValue> slots(compiled_.model.values.size());
    for (const auto& [id, tensor] : std::views::zip(compiled_.model.graph.inputs, test_.data[data_set].inputs))
      slots[id].tensor = tensor;
    return slots;
  }

  // Null if the store refuses late, as is its right.
  std::shared_ptr<const Plan> PlanExactly(size_t data_set) {
    return planner_.PlanSegment(0, SlotsOf(data_set), {}).value_or(nullptr);
  }

  std::shared_ptr<const Plan> PlanForLengths(const Plan& first) {
    LengthGuesser guesser;
    guesser.Guess(compiled_, first.guards);
    for (size_t i = 1; i < test_.data.size(); ++i) {
      const std::shared_ptr<const Plan> exact = PlanExactly(i);
      std::optional<Lengths> guess = exact ? guesser.Guess(compiled_, exact->guards) : std::nullopt;
      if (!guess || exact->steps.empty()) continue;
      guess->high = Longest(*guess);
      try {
        return planner_.PlanAtCapacity(0, exact->end, *guess, SlotsOf(i), {});
      } catch (const Error& error) {
        if (error.code() != Code::kUnsupported && error.code() != Code::kInvalidArgument) throw;
        break;
      }
    }
    return nullptr;
  }

  int64_t Longest(Lengths guess) const {
    guess.high = INT64_MAX;
    int64_t longest = guess.low;
    for (size_t i = 0; i < test_.data.size(); ++i) longest = std::max(longest, guess.In(SlotsOf(i)).value_or(0));
    return longest;
  }

  bool LaunchesWithLengths(const Plan& plan) const {
    return std::ranges::any_of(plan.steps, [&](const Step& step) {
      return step.kind == Step::Kind::kLaunch && step.store == store_ && step.params->has_lengths;
    });
  }

  void Check(const Plan& plan, size_t data_set, int64_t length, Grants grants) const {
    for (const auto& [output, tensor] : RunBetweenGuards(compiled_, plan, test_.data[data_set].inputs, length, grants))
      expectation_.Check(data_set, output, tensor, "its result is wrong");
  }

  void CheckGrants(const Plan& plan, size_t data_set, int64_t length) {
    std::set<std::string> kinds;
    bool has_several = false;
    for (const std::vector<std::string>& of_task : WishesOf(*compiled_.stores, plan, store_)) {
      kinds.insert_range(of_task);
      has_several = has_several || of_task.size() > 1;
    }
    if (kinds.empty()) return;
    const std::string listed = Join(kinds, " and ", std::identity());
    WithContext([&] { return StrCat("with ", listed, " granted"); },
                [&] { Check(plan, data_set, length, Grants::kAll); });
    if (has_several) {
      WithContext([&] { return StrCat("with ", listed, " granted to one input only"); },
                  [&] { Check(plan, data_set, length, Grants::kFirst); });
    }
    result_.granted.append_range(kinds);
  }

  CompiledModel& compiled_;
  StoreId store_;
  const Case& test_;
  const Expectation& expectation_;
  StepResult& result_;
  LayoutCache layout_cache_;
  Planner planner_;
};

}  // namespace

void TryDecoding(const Bench& bench, const Case& test, const Expectation& expectation, StepResult& result) {
  const auto made = CompileModel(LoadOnnxBytes(test.model), bench.OpenStores(), bench.options(), {}, Recording::kOff);
  if (!made) return;
  CompiledModel& compiled = **made;
  const Graph& graph = compiled.model.graph;
  if (graph.nodes.empty() || graph.nodes[0].store == kHostStore) return;
  const auto run = [&] {
    DecodingTrial(compiled, compiled.stores->Find(bench.store), test, expectation, result).Run();
  };
  run();
  compiled.state.insert_range(graph.inputs);
  compiled.state.insert_range(graph.outputs);
  WithContext([] { return "with its inputs and outputs as state"; }, run);
}

}  // namespace mortise::host
