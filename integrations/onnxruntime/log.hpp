#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "common.hpp"

namespace mortise::ort {

// The log of one ONNX Runtime session. Any thread may write to it.
class Log {
 public:
  explicit Log(const OrtLogger& logger) : logger_(&logger), severity_(Ort::Logger(&logger).GetLoggingSeverityLevel()) {}

  // The lowest that the session shows.
  MortiseLogLevel level() const;
  // `source` is "host" or a store's name.
  void Write(MortiseLogLevel level, std::string_view source, std::string_view message) const noexcept;
  // ONNX Runtime does not promise that its logger outlives the provider, and stores log as they are finalised.
  void Close() { logger_ = nullptr; }

 private:
  std::atomic<const OrtLogger*> logger_;
  OrtLoggingLevel severity_;
};

}  // namespace mortise::ort
