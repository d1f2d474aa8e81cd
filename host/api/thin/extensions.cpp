#include "api/extensions.hpp"

#include "base/error.hpp"
#include "ops/domains.hpp"

namespace mortise::host {
namespace {

[[noreturn]] void Lack(const char* what) {
  Throw(Code::kUnsupported, "this is a thin build of Mortise, which has no ", what);
}

}  // namespace

void AddTools(Settings& settings, const std::filesystem::path& /*model*/, const Log& /*log*/) {
  if (!settings.text("dump_file").empty() || !settings.text("dump_json").empty()) Lack("dumps");
  if (settings.is_on("check_finite")) Lack("check for finite values");
  if (settings.is_on("profile")) Lack("profiler");
}

Model LoadSingleOpFile(const std::filesystem::path& /*path*/, size_t /*entry*/, const Log& /*log*/) {
  Lack("reader of single-op files; compile them to .mtm files with the full one");
}

OperatorFacts FactsOfSingleOpFile(const std::filesystem::path& /*path*/, size_t /*entry*/) { return {}; }

WorkerJob* FindToolJob(std::string_view /*name*/) { return nullptr; }

OpDefs AscendOps() { return {}; }

}  // namespace mortise::host
