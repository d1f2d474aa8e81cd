// From a model's file or bytes, and the caller's options, to a session.
#pragma once

#include <filesystem>
#include <memory>

#include "api/handles.hpp"
#include "api/model_desc.hpp"
#include "runtime/session.hpp"

struct MortiseSession {
  explicit MortiseSession(std::unique_ptr<mortise::host::Session> opened)
      : session(std::move(opened)), desc(session->desc()) {}

  std::unique_ptr<mortise::host::Session> session;
  mortise::host::ApiDesc desc;
};

namespace mortise::host {

inline Session& SessionOf(const MortiseSession* session) { return *NotNull(session, "session").session; }

// Null gives the defaults.
Options ReadSessionOptions(const MortiseSessionOptions* plain);

// The suffix tells the kind of file: .mtm, .json, and otherwise ONNX.
std::unique_ptr<Session> OpenSession(const MortiseHost& host, const std::filesystem::path& path,
                                     const Options& options);

}  // namespace mortise::host
