#include "runtime/selection.hpp"

#include <algorithm>
#include <ranges>

namespace mortise::host {
namespace {

std::vector<ValueId> WantedOutputs(const Graph& graph, std::span<const Destination> outputs) {
  std::vector<ValueId> wanted;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].is_skipped) wanted.push_back(graph.outputs[i]);
  }
  return wanted;
}

}  // namespace

Selection::Selection(const Planner& whole, const Graph& graph, std::span<const Destination> outputs)
    : skips_output(std::from_range, outputs | std::views::transform(&Destination::is_skipped)),
      planner(whole, WantedOutputs(graph, outputs)),
      saves_work(planner.skips_any()) {}

std::shared_ptr<Selection> Selections::For(const Planner& whole, const Graph& graph,
                                           std::span<const Destination> outputs) {
  const auto is_same = [&](const Selection& known) {
    return std::ranges::equal(known.skips_output, outputs, {}, {}, &Destination::is_skipped);
  };
  // Releasing a plan's tasks calls their stores, so it happens after the lock is given up.
  std::shared_ptr<Selection> forgotten;
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Selection> selection = recent_.Find(is_same);
  if (!selection) {
    selection = std::make_shared<Selection>(whole, graph, outputs);
    forgotten = recent_.Add(selection);
  }
  return selection->saves_work ? selection : nullptr;
}

}  // namespace mortise::host
