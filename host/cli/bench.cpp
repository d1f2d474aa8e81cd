#include <algorithm>
#include <chrono>
#include <format>
#include <nlohmann/json.hpp>

#include "cli/profile.hpp"
#include "cli/progress.hpp"
#include "cli/shared_flags.hpp"
#include "tools/output/output.hpp"

namespace mortise::cli {
namespace {

using Clock = std::chrono::steady_clock;

double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

// A whole run as a user has it, with fresh outputs.
double TimeRun(const Session& session, const std::vector<Tensor>& inputs, const RunOptions& options) {
  const Clock::time_point start = Clock::now();
  session.Run(inputs, options);
  return MillisecondsSince(start);
}

Json TimeFirstRun(const Session& session, const std::vector<Tensor>& inputs, const RunOptions& options) {
  const Json before = Json::parse(session.StatisticsJson());
  const double elapsed = TimeRun(session, inputs, options);
  Json after = Json::parse(session.StatisticsJson());
  const auto gain = [&](const char* key) { return after[key].get<double>() - before[key].get<double>(); };
  return {{"first_ms", elapsed}, {"plan_ms", gain("plan_ms")}, {"stretches", static_cast<size_t>(gain("stretches"))}};
}

void PrintResult(const Json& result) {
  const auto time = [](const Json& value) { return std::format("{:.3f} ms", value.get<double>()); };
  const auto first_run = [&](const Json& run) {
    return StrCat(time(run["first_ms"]), ", of which planning ", time(run["plan_ms"]),
                  " (segments: ", run["stretches"].dump(), ")");
  };
  std::vector<std::vector<std::string>> rows{{"load", time(result["load_ms"])},     {"first run", first_run(result)},
                                             {"runs", result["runs"].dump()},       {"min", time(result["min_ms"])},
                                             {"median", time(result["median_ms"])}, {"p99", time(result["p99_ms"])}};
  for (const Json& run : result["new_shapes"]) rows.push_back({run["shapes"], first_run(run)});
  PrintTable(rows);
  PrintProfile(result["operators"]);
}

int Bench(const Arguments& arguments) {
  const size_t runs = arguments.Count("runs", 50, 1);
  const size_t warmup = arguments.Count("warmup", 3, 0);
  const RunOptions options = RunOptionsOf(arguments);
  const Clock::time_point start = Clock::now();
  const Session session = OpenSessionToRun(arguments);
  const double load_ms = MillisecondsSince(start);
  const std::vector<Tensor> inputs = ReadInputs(session, arguments, true);

  Json result = TimeFirstRun(session, inputs, options);
  for (size_t i = 0; i < warmup; ++i) session.Run(inputs, options);
  std::vector<double> times;
  while (times.size() < runs) {
    Progress::Set(times.size(), runs);
    times.push_back(TimeRun(session, inputs, options));
  }
  std::ranges::sort(times);
  result.update({{"load_ms", load_ms},
                 {"runs", runs},
                 {"min_ms", times.front()},
                 {"median_ms", (times[(runs - 1) / 2] + times[runs / 2]) / 2},
                 {"p99_ms", times[(runs * 99 + 99) / 100 - 1]},
                 {"new_shapes", Json::array()}});
  for (const std::string& shapes : arguments.All("also-shape")) {
    Json& entry = result["new_shapes"].emplace_back(TimeFirstRun(session, session.RandomInputs(shapes), options));
    entry["shapes"] = shapes;
  }
  result["operators"] = SaveProfile(session, arguments);
  arguments.Has("json") ? PrintJson(result) : PrintResult(result);
  return 0;
}

}  // namespace

Command BenchCommand() {
  return {"bench",
          kModel,
          "Time whole runs of a model, after a warm-up. Inputs that are not given are random.",
          "  mortise bench model.onnx --threads 1 --runs 200\n"
          "  mortise bench model.onnx --input input_ids=ids.npy --also-shape \"input_ids:1,64\" --json\n",
          {{"Timing",
            {{"runs", "N", "How many runs to time (default: 50)"},
             {"warmup", "N", "How many to make between the first and those (default: 3)"},
             {"also-shape", "SHAPES", "Afterwards, time a first run at these input shapes. Repeatable", true},
             JsonFlag()}},
           InputFlags(),
           RunFlags(),
           SessionFlags(),
           ShapeFlags(),
           HostFlags()},
          Bench};
}

}  // namespace mortise::cli
