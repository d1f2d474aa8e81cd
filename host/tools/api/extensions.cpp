#include "api/extensions.hpp"

#include "base/files.hpp"
#include "frontend/single_op/operator_facts.hpp"
#include "frontend/single_op/single_op_model.hpp"
#include "tools/check/supervisor.hpp"
#include "tools/dump/dump_observer.hpp"
#include "tools/finite.hpp"
#include "tools/profiler.hpp"

namespace mortise::host {
namespace {

DumpConfig DumpConfigOf(const std::string& file, const std::string& text, const Log& log) {
  if (!file.empty() && !text.empty()) Reject("give a dump configuration as a file or as text, not both");
  if (file.empty()) return ParseDumpConfig(text, "the dump configuration", log);
  return ParseDumpConfig(
      WithContext([&] { return std::string_view(file); }, [&] { return ReadFile(file, kMaxJsonBytes); }), file, log);
}

}  // namespace

void AddTools(Settings& settings, const std::filesystem::path& model, const Log& log) {
  const std::string& file = settings.text("dump_file");
  const std::string& text = settings.text("dump_json");
  // Dumps come first, so that they hold the tensor that stops a run.
  if (!file.empty() || !text.empty())
    settings.observers.push_back(MakeDumpObserver(DumpConfigOf(file, text, log), model.stem(), log));
  if (settings.is_on("check_finite")) settings.observers.push_back(MakeFiniteObserver());
  if (settings.is_on("profile")) settings.tracer = std::make_shared<Profiler>();
}

Model LoadSingleOpFile(const std::filesystem::path& path, size_t entry, const Log& log) {
  const std::vector<SingleOpBuildParam> entries = ParseSingleOpFile(path, log);
  const auto load = [&] {
    if (entry < entries.size()) return MakeSingleOpModel(entries[entry], log);
    Reject("it has no entry ", entry, "; it has ",
           Join(entries, ", ", [](const auto& other) { return Describe(other); }));
  };
  return WithContext([&] { return path.string(); }, load);
}

// Loading the entry has given the reader's warnings.
OperatorFacts FactsOfSingleOpFile(const std::filesystem::path& path, size_t entry) {
  return FactsOf(ParseSingleOpFile(path, Log(MORTISE_LOG_OFF, nullptr)).at(entry));
}

WorkerJob* FindToolJob(std::string_view name) { return name == kCheckJob ? ServeChecks : nullptr; }

}  // namespace mortise::host
