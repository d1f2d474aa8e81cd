#include "registry/stream.hpp"

#include "base/error.hpp"

namespace mortise::host {

Stream::Stream(StoreSession& session, const RunControl& control) : session_(session), device_(session.device()) {
  CheckCall("CreateStream", session.CallInRun(control, device_.create_stream, &handle_));
}

Stream::~Stream() {
  // After a failure, queued work may still use buffers that are about to go.
  uint64_t ignored = 0;
  ReleaseStatus(device_.wait(session_.store().table().self, session_.handle_, handle_, &ignored));
  session_.Call(device_.destroy_stream, handle_);
}

void Stream::Copy(const MortiseValue& from, const MortiseValue& to) {
  if (to.byte_size == 0) return;
  CheckCall("Copy", device_.copy(session_.store().table().self, session_.handle_, handle_, &from, &to));
}

Status Stream::Wait(uint64_t& failed_launch) {
  return Consume(device_.wait(session_.store().table().self, session_.handle_, handle_, &failed_launch));
}

void Stream::Wait() {
  uint64_t ignored = 0;
  ThrowIfFailed(Wait(ignored));
}

}  // namespace mortise::host
