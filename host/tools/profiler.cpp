#include "tools/profiler.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/json.hpp"
#include "base/system.hpp"
#include "compiler/compile.hpp"
#include "graph/narrow.hpp"
#include "ops/work.hpp"
#include "planner/plan.hpp"
#include "registry/abi_node.hpp"

namespace mortise::host {
namespace {

// Viewers slow to a crawl beyond it. The totals go on counting.
constexpr size_t kMostEvents = 500'000;

double Microseconds(Clock::duration time) { return std::chrono::duration<double, std::micro>(time).count(); }

}  // namespace

void Profiler::OnPhase(const char* category, std::string_view name, Interval time) {
  Add({category, std::string(name), time, ThreadId()});
}

void Profiler::OnWork(int thread, Interval time) { Add({"thread", "parallel loop", time, thread}); }

void Profiler::OnStep(const CompiledModel& compiled, const Step& step, Interval time) {
  const Node& node = *step.node;
  Event event{"copy", step.is_conversion ? MORTISE_TRANS_DATA : "copy", time, ThreadId(),
              step.store == kHostStore ? "host" : (*compiled.stores)[step.store].name()};
  for (const size_t origin : node.origins) event.nodes.push_back(compiled.model.origins[origin].name);
  const bool runs_node = step.kind == Step::Kind::kLaunch && !step.is_conversion;
  if (runs_node) event.name = node.op->type;
  if (runs_node && !IsWidthConversion(compiled.model, node)) {
    event.category = "task";
    event.flops = EstimateFlops(compiled.model, node, step.types != nullptr ? *step.types : AbiNode::NoTypes());
  }
  Add(std::move(event));
}

void Profiler::Add(Event event) {
  const std::scoped_lock lock(mutex_);
  if (!event.store.empty()) {
    Total& total = totals_[{event.name, event.store}];
    total = {total.count + 1, total.time + (event.time.end - event.time.start), total.flops + event.flops};
  }
  if (events_.size() < kMostEvents) return events_.push_back(std::move(event));
  ++dropped_;
}

std::string Profiler::Report() const {
  const std::scoped_lock lock(mutex_);
  const int process = getpid();
  Json events = Json::array();
  for (const Event& event : events_) {
    Json& entry = events.emplace_back(Json{{"name", event.name},
                                           {"cat", event.category},
                                           {"ph", "X"},
                                           {"ts", Microseconds(event.time.start - origin_)},
                                           {"dur", Microseconds(event.time.end - event.time.start)},
                                           {"pid", process},
                                           {"tid", event.thread}});
    if (!event.store.empty()) entry["args"] = {{"store", event.store}, {"nodes", event.nodes}, {"flops", event.flops}};
  }

  std::vector<std::pair<std::pair<std::string, std::string>, Total>> rows(totals_.begin(), totals_.end());
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second.time; });
  double all = 0;
  for (const auto& [key, total] : rows) all += Microseconds(total.time);
  Json operators = Json::array();
  for (const auto& [key, total] : rows) {
    const double time = std::max(Microseconds(total.time), 1e-3);
    operators.push_back({{"op", key.first},
                         {"store", key.second},
                         {"count", total.count},
                         {"time_ms", time / 1e3},
                         {"share", time / std::max(all, time)},
                         {"gflops", total.flops / time / 1e3}});
  }
  const Json trace{{"traceEvents", std::move(events)},
                   {"displayTimeUnit", "ms"},
                   {"operators", operators},
                   {"dropped_events", dropped_}};
  return trace.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace mortise::host
