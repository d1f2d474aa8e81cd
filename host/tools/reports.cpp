#include "tools/reports.hpp"

#include "base/json.hpp"
#include "tools/explain.hpp"

namespace mortise::host {

std::string StatisticsReport(Session& session) {
  const std::shared_ptr<Executable> executable = session.executable(0);
  std::map<std::string, size_t> node_counts;
  for (const Explanation& node : Explain(executable->model(), executable->stores())) {
    if (!node.stores.empty()) ++node_counts[node.stores[0]];
  }
  const Counters& counters = session.counters();
  const auto milliseconds = [](uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e6; };
  Json stores = Json::array();
  for (const auto& [name, store] : counters.stores) {
    if (std::ranges::contains(session.settings().names("exclude"), name)) continue;
    stores.push_back({{"name", name},
                      {"nodes", node_counts[name]},
                      {"tasks", store.tasks.load()},
                      {"time_ms", milliseconds(store.time)}});
  }
  return ToText({{"runs", counters.runs.load()},
                 {"errors", counters.errors.load()},
                 {"fallbacks", counters.fallbacks.load()},
                 {"compilations", counters.compilations.load()},
                 {"stretches", counters.segments.load()},
                 {"plan_cache_misses", counters.plans_made.load()},
                 {"plan_ms", milliseconds(counters.plan_time)},
                 {"stores", std::move(stores)}});
}

}  // namespace mortise::host
