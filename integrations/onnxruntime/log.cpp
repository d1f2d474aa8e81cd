#include "log.hpp"

#include <algorithm>

namespace mortise::ort {
namespace {

// From these two on, the levels of both go in step: verbose or debug, info, warning, error.
constexpr int kLevelOffset = MORTISE_LOG_DEBUG - int{ORT_LOGGING_LEVEL_VERBOSE};

}  // namespace

MortiseLogLevel Log::level() const { return static_cast<MortiseLogLevel>(severity_ + kLevelOffset); }

void Log::Write(MortiseLogLevel level, std::string_view source, std::string_view message) const noexcept {
  const OrtLogger* logger = logger_;
  if (logger == nullptr) return;
  const auto severity = static_cast<OrtLoggingLevel>(std::max(level - kLevelOffset, 0));
  const Ort::Status ignored(Ort::GetApi().Logger_LogMessage(logger, severity, std::string(message).c_str(),
                                                            kProviderName, 0, std::string(source).c_str()));
}

}  // namespace mortise::ort
