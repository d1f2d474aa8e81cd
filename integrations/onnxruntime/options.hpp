#pragma once

#include "common.hpp"

namespace mortise::ort {

struct ProviderOptions {
  HostOptions host;
  SessionOptions session;
  bool has_cpu_fallback = true;  // ONNX Runtime may run what we do not claim.
};

// Throws at a key that the provider does not take. The library checks the values of the session's options.
ProviderOptions ReadProviderOptions(const OrtSessionOptions& session);

}  // namespace mortise::ort
