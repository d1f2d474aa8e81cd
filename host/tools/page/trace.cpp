#include "tools/page/trace.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "tools/output/output.hpp"

namespace mortise::cli {
namespace {

// In microseconds, for all the runs together.
struct TraceTimes {
  std::map<std::pair<std::string, std::set<std::string>>, double> tasks;  // By store and the names of their nodes.
  double transfers = 0;
  size_t runs = 0;
};

TraceTimes ReadTraceTimes(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) BadUsage("cannot read ", path.native(), ": ", std::generic_category().message(errno));
  const auto reject = [&](const char* why) {
    BadUsage(path.native(), " is not a trace that `mortise run --profile` wrote: ", why);
  };
  TraceTimes times;
  try {
    const Json trace = Json::parse(file);
    if (!trace.contains("traceEvents")) reject("it has no \"traceEvents\"");
    const Json& events = trace["traceEvents"];
    // A run's own event follows those of its tasks. A trace that is full ends with part of a run, which is left out.
    const auto is_run = [](const Json& event) { return event.value("cat", "") == "run"; };
    const auto last_run = std::find_if(events.rbegin(), events.rend(), is_run);
    times.runs = std::max<size_t>(std::ranges::count_if(events, is_run), 1);
    const bool is_full = trace.value("dropped_events", 0) > 0 && last_run != events.rend();
    for (const Json& event : std::ranges::subrange(events.begin(), is_full ? last_run.base() : events.end())) {
      const std::string category = event.value("cat", "");
      if (category == "copy") times.transfers += event.value("dur", 0.0);
      if (category != "task") continue;
      const Json& args = event.at("args");
      const double duration = event.at("dur");
      if (duration < 0) reject("a task has a negative duration");
      times.tasks[{args.at("store"), args.at("nodes")}] += duration;
    }
  } catch (const Json::parse_error&) {
    reject("it is not JSON");
  } catch (const Json::exception&) {
    reject(R"(a task lacks its "dur", "store" or "nodes")");
  } catch (const std::ios::failure& error) {
    BadUsage("cannot read ", path.native(), ": ", error.code().message());
  }
  if (times.tasks.empty()) reject("it holds no task");
  return times;
}

}  // namespace

void AddTimes(Json& report, const std::filesystem::path& trace) {
  // ONNX does not make names unique.
  std::map<std::string, std::vector<Json*>> by_name;
  for (Json& node : report["nodes"]) {
    node["time_us"] = 0.0;
    by_name[node["name"]].push_back(&node);
  }
  const auto weight = [](const Json* node) { return node->at("flops").get<double>() + 1; };
  double total = 0;
  std::set<const Json*> moved;
  const TraceTimes times = ReadTraceTimes(trace);
  const auto runs = static_cast<double>(times.runs);
  for (const auto& [task, sum] : times.tasks) {
    const double time = sum / runs;
    const auto& [store, names] = task;
    std::vector<Json*> members;
    for (const std::string& name : names) {
      const auto found = by_name.find(name);
      if (found == by_name.end()) {
        BadUsage(trace.native(), " is a trace of another model: this one has no node ", Json(name).dump());
      }
      const auto is_there = [&](const Json* node) { return std::ranges::contains(node->at("stores"), Json(store)); };
      if (std::ranges::none_of(found->second, is_there)) moved.insert_range(found->second);
      members.append_range(found->second);
    }
    double weights = 0;
    for (const Json* node : members) weights += weight(node);
    for (Json* node : members) node->at("time_us").get_ref<double&>() += time * weight(node) / weights;
    total += time;
  }
  report["profile"] = {{"total_us", total},
                       {"transfers_us", times.transfers / runs},
                       {"runs", times.runs},
                       {"nodes_on_other_stores", moved.size()}};
}

}  // namespace mortise::cli
