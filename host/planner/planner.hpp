// Once per set of shapes: makes the plans of one graph.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "base/run_control.hpp"
#include "planner/layout.hpp"
#include "planner/length_guess.hpp"
#include "planner/length_proof.hpp"
#include "planner/liveness.hpp"
#include "planner/plan.hpp"
#include "planner/propagate.hpp"

namespace mortise::host {

// The planners of one compilation share its LayoutCache, so only one of them may plan at a time.
// `slots` holds the values of the run, by their ids.
class Planner {
 public:
  Planner(CompiledModel& compiled, LayoutCache& layout_cache, const Graph& graph);
  // One that leaves out the nodes which these of the model's outputs do not need. It shares the tasks of `whole`, so
  // no store is asked again and no weight is held twice.
  Planner(const Planner& whole, const std::vector<ValueId>& wanted);

  const Liveness& liveness() const { return liveness_; }
  bool Skips(size_t position) const { return is_skipped_[position]; }
  bool skips_any() const { return std::ranges::contains(is_skipped_, true); }

  // The plan for the segment that starts at `begin`. If it is cancelled, the tasks that it has made serve next time.
  // The values may have only types. It then returns null if the first node cannot be planned without their data.
  OrRefusals<std::shared_ptr<const Plan>> PlanSegment(size_t begin, std::span<const RunValue> slots,
                                                      const RunControl& control);

  // Call it with each plan that PlanSegment makes for a run. If the segment seems to be decoding, this returns one plan
  // for all the steps to come, up to a capacity. Null if not, or if an operator or a store needs to know the length.
  std::shared_ptr<const Plan> PlanForLengths(size_t begin, const Plan& exact, std::span<const RunValue> slots,
                                             const RunControl& control);
  // The same for a guess of the caller's, whose `high` is the most capacity wanted unless it is 0. It throws the reason
  // why one plan cannot serve.
  std::shared_ptr<const Plan> PlanAtCapacity(size_t begin, size_t end, const Lengths& guess,
                                             std::span<const RunValue> slots, const RunControl& control);

  // The plan that gives a value a copy in ND format and host memory.
  std::shared_ptr<const Plan> PlanFetch(ValueId id, std::span<const RunValue> slots);

 private:
  // Adds nodes from `begin` on for as long as their shapes are known, and returns where it stopped.
  size_t AddNodes(size_t begin, Propagation& propagation, Layout& layout, const RunControl& control);
  void AddExports(size_t begin, Plan& plan, std::span<const RunValue> slots, Layout& layout) const;
  bool MayOverwrite(ValueId input, size_t begin, size_t end) const;
  void Finish(Layout& layout, Plan& plan) const;
  void FindLaterRefusals(size_t begin, Propagation& propagation, Layout& layout);
  bool HasData(const Node& node, std::span<const RunValue> slots) const;
  std::expected<std::shared_ptr<const SingleOp>, LateRefusal> SingleOpFor(size_t position);

  // In planner_lengths.cpp. It throws the reason why one plan cannot serve.
  ShapedSegment ShapeSegment(size_t begin, size_t end, std::span<const RunValue> slots);

  CompiledModel& compiled_;
  LayoutCache& layout_cache_;
  const Graph& graph_;
  Liveness liveness_;
  boost::unordered_flat_map<ValueId, size_t> model_outputs_;  // Their positions, if this is the model's own graph.
  std::vector<bool> is_skipped_;                              // These two by position.
  std::shared_ptr<NodeCache[]> node_caches_;
  std::unordered_map<size_t, LengthGuesser> guessers_;  // By the first node of a segment.
};

}  // namespace mortise::host
