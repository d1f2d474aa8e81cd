#include "tools/check/supervisor.hpp"

#include <mutex>

#include "base/guarded.hpp"
#include "base/wire.hpp"
#include "base/worker_process.hpp"

namespace mortise::host {
namespace {

enum class CheckMessage : uint8_t { kEvent, kLog, kDone };

auto FieldsOf(CheckOptions& options) {
  return std::tie(options.library, options.host.store_options, options.host.threads, options.host.log_level,
                  options.precision, options.ops, options.case_directories, options.only_cases,
                  options.failure_directory, options.death.check, options.death.step, options.death.cause);
}

auto FieldsOf(CheckEvent& event) {
  return std::tie(event.check, event.step, event.verdict, event.name, event.detail, event.saved);
}

// Returns whether the worker finished. `last` is left at the last thing that it announced.
bool Follow(const Channel& worker, const Log& log, std::chrono::duration<double> step_limit,
            const CheckListener& report, CheckEvent& last) {
  for (Timeout timeout(step_limit); const std::optional<std::string> message = worker.Receive(&timeout);) {
    ByteReader reader(*message);
    const auto kind = reader.Get<CheckMessage>();
    if (kind == CheckMessage::kDone) {
      const auto code = reader.Get<Code>();
      ThrowIfFailed({code, std::string(reader.GetBytes())});
      return true;
    }
    if (kind == CheckMessage::kLog) {
      const auto level = reader.Get<MortiseLogLevel>();
      const std::string tag(reader.GetBytes());
      log.Write(level, tag, reader.GetBytes());
      continue;
    }
    Unpack(reader, FieldsOf(last));
    if (last.verdict != 0) report(last);
    timeout = Timeout(step_limit);
  }
  return false;
}

}  // namespace

void CheckPlugin(CheckOptions options, std::chrono::duration<double> step_limit, const CheckListener& report) {
  const Log log(options.host.log_level, options.host.log_callback);
  for (;;) {
    WorkerProcess worker(kCheckJob);
    worker.channel().Send(Pack(FieldsOf(options)));
    CheckEvent last;
    if (Follow(worker.channel(), log, step_limit, report, last)) return;
    const std::string cause = "it " + worker.Stop(step_limit);
    if (last.name.empty() && options.death.cause.empty()) Throw(Code::kFailed, "the worker did not start: ", cause);
    const bool has_advanced =
        last.verdict == 0 && !last.name.empty() && (options.death.cause.empty() || last.check > options.death.check);
    if (has_advanced) {
      options.death = {last.check, last.step, cause};
      continue;
    }
    // A store that has corrupted memory may die anywhere, and so never come back to the same step.
    report({.verdict = MORTISE_CHECK_FAILED,
            .name = last.name.empty() ? "load" : last.name,
            .detail = StrCat(cause, "; the checks after this one were not run")});
    return;
  }
}

void ServeChecks(const Channel& host) {
  std::mutex sending;
  const auto send = [&](const auto&... fields) {
    const std::scoped_lock lock(sending);
    host.Send(Pack(fields...));
  };
  const Status status = Consume(Guarded([&] {
    const std::string request = host.Receive().value();
    ByteReader reader(request);
    CheckOptions options;
    Unpack(reader, FieldsOf(options));
    options.host.log_callback = [&](MortiseLogLevel level, const std::string& tag, const std::string& message) {
      send(CheckMessage::kLog, level, tag, message);
    };
    RunChecks(options, [&](CheckEvent event) { send(CheckMessage::kEvent, FieldsOf(event)); });
  }));
  send(CheckMessage::kDone, status.code(), status.message());
}

}  // namespace mortise::host
