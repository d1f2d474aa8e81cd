#include "tools/check/supervisor.hpp"

#include <mutex>

#include "base/guarded.hpp"
#include "base/wire.hpp"
#include "base/worker_process.hpp"

namespace mortise::host {
namespace {

enum class CheckMessage : uint8_t { kStepStarts, kStepEnds, kVerdict, kLog, kDone };

auto FieldsOf(CheckOptions& options) {
  return std::tie(options.library, options.host.store_options, options.host.threads, options.host.log_level,
                  options.precision, options.ops, options.case_directories, options.models, options.only_cases,
                  options.failure_directory);
}

class Supervisor {
 public:
  Supervisor(const CheckOptions& options, Seconds step_limit, const CheckListener& report)
      : log_(options.host.log_level, options.host.log_callback), step_limit_(step_limit), report_(report) {}

  void Run(CheckOptions options) {
    for (bool has_started = false;; has_started = true) {
      WorkerProcess worker(kCheckJob);
      worker.channel().Send(Pack(FieldsOf(options), journal_));
      if (Follow(worker.channel())) return;
      const std::string cause = "it " + worker.Stop(step_limit_);
      if (std::exchange(is_in_step_, false)) {
        journal_.push_back({cause.starts_with("it hung") ? Outcome::kHung : Outcome::kCrashed, cause});
        continue;
      }
      if (!has_started && journal_.empty()) Throw(Code::kFailed, "the worker did not start: ", cause);
      // A store that has corrupted memory, or has threads of its own, may end the process anywhere.
      return report_(
          {MORTISE_CHECK_FAILED, "between checks", StrCat(cause, "; the checks after this one were not run")});
    }
  }

 private:
  // Returns whether the worker finished.
  bool Follow(const Channel& worker) {
    size_t verdict_count = 0;
    for (Timeout timeout(step_limit_); const std::optional<std::string> message = worker.Receive(&timeout);) {
      ByteReader reader(*message);
      const auto kind = reader.Get<CheckMessage>();
      if (kind == CheckMessage::kLog) {
        const auto [level, tag, text] = Take<MortiseLogLevel, std::string, std::string>(reader);
        log_.Write(level, tag, text);
        continue;
      }
      if (kind == CheckMessage::kDone) {
        ThrowIfFailed(std::make_from_tuple<Status>(Take<Code, std::string>(reader)));
        return true;
      }
      is_in_step_ = kind == CheckMessage::kStepStarts;
      if (kind == CheckMessage::kStepEnds) Unpack(reader, journal_.emplace_back());
      // A new worker comes to the same verdicts again.
      if (kind == CheckMessage::kVerdict && ++verdict_count > reported_count_) {
        ++reported_count_;
        report_(std::get<0>(Take<CheckVerdict>(reader)));
      }
      timeout = Timeout(step_limit_);
    }
    return false;
  }

  Log log_;
  Seconds step_limit_;
  const CheckListener& report_;
  std::vector<StepResult> journal_;
  bool is_in_step_ = false;
  size_t reported_count_ = 0;
};

}  // namespace

void CheckPlugin(const CheckOptions& options, Seconds step_limit, const CheckListener& report) {
  Supervisor(options, step_limit, report).Run(options);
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
    std::vector<StepResult> earlier;
    Unpack(reader, FieldsOf(options), earlier);
    options.host.log_callback = [&](MortiseLogLevel level, const std::string& tag, const std::string& message) {
      send(CheckMessage::kLog, level, tag, message);
    };
    Journal journal(std::move(earlier), [&](const StepResult* result) {
      result != nullptr ? send(CheckMessage::kStepEnds, *result) : send(CheckMessage::kStepStarts);
    });
    RunChecks(options, journal, [&](const CheckVerdict& verdict) { send(CheckMessage::kVerdict, verdict); });
  }));
  send(CheckMessage::kDone, status.code(), status.message());
}

}  // namespace mortise::host
