#include "mortise/check.h"

#include "api/handles.hpp"
#include "runtime/settings.hpp"
#include "tools/check/supervisor.hpp"

using namespace mortise::host;

MortiseStatus* MortiseCheckPlugin(const char* library, const MortiseCheckOptions* options,
                                  void (*report)(void* context, const MortiseCheckResult* result), void* context) {
  return Guarded([&] {
    constexpr double kDefaultTimeout = 30;
    const MortiseCheckOptions given = ReadOptions(options);
    const auto& send = NotNull(report, "report");
    CheckPlugin({&NotNull(library, "library"), ReadHostOptions(given.host), CheckedPrecision(TextOf(given.precision)),
                 ReadList(given.ops), ReadList(given.case_directories), given.only_cases != 0,
                 TextOf(given.failure_directory), ReadList(given.models)},
                std::chrono::duration<double>(given.timeout_seconds > 0 ? given.timeout_seconds : kDefaultTimeout),
                [&](const CheckVerdict& event) {
                  const MortiseCheckResult result{sizeof result,        event.name.c_str(),  event.verdict,
                                                  event.detail.c_str(), event.saved.c_str(), event.coverage.c_str()};
                  send(context, &result);
                });
  });
}
