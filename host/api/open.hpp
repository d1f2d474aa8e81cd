// From a model's file or bytes, and the caller's options, to a session.
#pragma once

#include <filesystem>
#include <memory>

#include "api/handles.hpp"
#include "api/model_desc.hpp"
#include "frontend/onnx_edits.hpp"
#include "runtime/session.hpp"

struct MortiseSession {
  // The lists of one call of MortiseSessionRun. The next reuses them.
  struct Call {
    std::vector<const mortise::host::PlacedTensor*> inputs;
    std::vector<mortise::host::PlacedTensor*> outputs;
    std::vector<mortise::host::PlacedTensor> made;
  };

  explicit MortiseSession(std::unique_ptr<mortise::host::Session> opened);

  std::shared_ptr<mortise::host::Session> session;
  mortise::host::ApiDesc desc;
  std::vector<mortise::host::PlacedTensor> defaults;  // By input. Most have no data.
  mortise::host::FreeList<Call> calls;
};

struct MortiseState {
  std::shared_ptr<mortise::host::Session> session;  // Its executables count into it.
  std::shared_ptr<mortise::host::State> state;
};

namespace mortise::host {

inline Session& SessionOf(const MortiseSession* session) { return *NotNull(session, "session").session; }

// Null gives the defaults.
Options ReadSessionOptions(const MortiseSessionOptions* plain);
// What they ask to be changed in the model.
OnnxEdits ReadOnnxEdits(const MortiseSessionOptions* plain);

// The suffix tells the kind of file: .mtm, .json, and otherwise ONNX.
std::unique_ptr<Session> OpenSession(const MortiseHost& host, const std::filesystem::path& path, const Options& options,
                                     const OnnxEdits& edits = {});
std::unique_ptr<Session> OpenSession(const MortiseHost& host, ModelSource::Loader loader, const Options& options);

// None unless it has the option "state".
std::vector<Port> StateInputsOf(const Session& session);

}  // namespace mortise::host
