#pragma once

#include "registry/store_session.hpp"

namespace mortise::host {

// An in-order queue on a store's device. One thread uses it at a time.
class Stream {
 public:
  explicit Stream(StoreSession& session, const RunControl& control = {});
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  void* handle() const { return handle_; }
  void Copy(const MortiseValue& from, const MortiseValue& to);
  // On failure, sets `failed_launch` if the store knows which it was.
  Status Wait(uint64_t& failed_launch);
  void Wait();

 private:
  StoreSession& session_;
  const MortiseDeviceTable& device_;
  void* handle_ = nullptr;
};

}  // namespace mortise::host
