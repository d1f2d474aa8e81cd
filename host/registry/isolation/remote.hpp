#pragma once

#include <functional>
#include <mutex>

#include "base/wire.hpp"
#include "base/worker_process.hpp"
#include "registry/isolation/description.hpp"
#include "registry/isolation/protocol.hpp"
#include "registry/isolation/shared_memory.hpp"

namespace mortise::host {

// The host's end of one worker. Any thread may call it. Once the worker is gone, every call throws kStoreLost.
class Remote {
 public:
  struct CallOptions {
    std::function<void(ByteReader& results)> read;            // Unless the call failed.
    std::function<bool(ByteReader& request)> wants_constant;  // Answers FromWorker::kConstant.
    const volatile int32_t* cancelled = nullptr;
  };

  Remote(const Snapshot& library, const Log& log, Seconds time_limit);

  // Throws what the store answered, if that is a failure.
  template <class... Fields>
  void Call(const CallOptions& options, Request request, const Fields&... fields) {
    Exchange(Pack(request, fields...), options);
  }
  bool is_lost();
  // A forked child has the same socket and shared memory, and must touch neither. To it the store is lost.
  void RequireOwner() const;
  // The launch that the last run failed or died in, or kNoLaunch.
  uint64_t last_launch() const { return header().launch; }

  // Memory that the worker has too, by its address here.
  void* AllocateShared(size_t size, int32_t memory_space);
  void FreeShared(void* address, int32_t memory_space);

 private:
  const volatile SharedHeader& header() const { return *static_cast<const volatile SharedHeader*>(header_.get()); }
  void Exchange(std::string_view request, const CallOptions& options);
  std::string Receive(const CallOptions& options);
  [[noreturn]] void Lose(const std::string& cause = "");

  const Log& log_;
  Seconds time_limit_;
  std::recursive_mutex mutex_;  // Guards all that follows.
  SharedMemory memory_;
  std::shared_ptr<void> header_;
  std::map<void*, std::pair<SharedMemory::Piece, std::shared_ptr<void>>> pieces_;
  WorkerProcess worker_;
  std::string loss_;
};

}  // namespace mortise::host
