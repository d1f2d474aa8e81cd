#include "registry/isolation/remote.hpp"

#include "base/guarded.hpp"

namespace mortise::host {

Remote::Remote(const Snapshot& library, const Log& log, Seconds time_limit)
    : log_(log),
      time_limit_(time_limit),
      header_(MapShared(memory_.descriptor(), memory_.Reserve(sizeof(SharedHeader)))),
      worker_(kStoreJob, library.Descriptors(), memory_.descriptor()) {}

void Remote::RequireOwner() const {
  if (worker_.is_inherited())
    Throw(Code::kStoreLost, "its worker belongs to the process that this one was forked from");
}

bool Remote::is_lost() {
  if (worker_.is_inherited()) return true;
  const std::scoped_lock lock(mutex_);
  return !loss_.empty();
}

void Remote::Lose(const std::string& cause) {
  const std::string ending = worker_.Stop(time_limit_);
  loss_ = "its worker " + (cause.empty() ? ending : cause);
  Throw(Code::kStoreLost, loss_);
}

std::string Remote::Receive(const CallOptions& options) {
  const Channel& channel = worker_.channel();
  uint64_t progress = header().progress;
  for (Timeout timeout(time_limit_); !channel.PollForMessage(timeout);) {
    if (options.cancelled != nullptr && __atomic_load_n(options.cancelled, __ATOMIC_RELAXED) != 0) Lose("was stopped");
    if (const uint64_t now = header().progress; std::exchange(progress, now) != now) timeout = Timeout(time_limit_);
    if (timeout.has_expired()) Lose();
  }
  Timeout timeout(time_limit_);
  std::optional<std::string> message = channel.Receive(&timeout);
  if (!message) Lose();
  return *std::move(message);
}

void Remote::Exchange(std::string_view request, const CallOptions& options) {
  RequireOwner();
  const std::scoped_lock lock(mutex_);
  if (!loss_.empty()) Throw(Code::kStoreLost, loss_);
  const auto send = [&](std::string_view message) {
    Timeout timeout(time_limit_);
    if (!worker_.channel().Send(message, &timeout)) Lose();
  };
  send(request);
  // The first failure on our side is kept until the reply, so that both sides stay in step.
  Status status;
  const auto attempt = [&](const auto& body) {
    if (status.ok()) status = Consume(Guarded(body));
  };
  for (bool has_replied = false; !has_replied;) {
    const std::string message = Receive(options);
    ByteReader reader(message);
    const auto kind = message.empty() ? FromWorker{UINT8_MAX} : reader.Get<FromWorker>();
    if (kind == FromWorker::kLog) {
      attempt([&] {
        std::apply([&](auto level, const auto& tag, const auto& text) { log_.Write(level, tag, text); },
                   Take<MortiseLogLevel, std::string, std::string>(reader));
      });
    } else if (kind == FromWorker::kConstant) {
      bool is_wanted = false;
      attempt([&] { is_wanted = options.wants_constant(reader); });
      send(Pack(is_wanted));
    } else if (kind == FromWorker::kReply) {
      attempt([&] {
        ThrowIfFailed(std::make_from_tuple<Status>(Take<Code, std::string>(reader)));
        if (options.read) options.read(reader);
      });
      has_replied = true;
    } else {
      Lose("sent nonsense");
    }
  }
  ThrowIfFailed(status);
}

void* Remote::AllocateShared(size_t size, int32_t memory_space) {
  RequireOwner();
  const std::scoped_lock lock(mutex_);
  const SharedMemory::Piece piece = memory_.Reserve(size);
  const std::shared_ptr<void> mapping = MapShared(memory_.descriptor(), piece);
  Call({}, Request::kAllocate, memory_space, piece, reinterpret_cast<uintptr_t>(mapping.get()));
  pieces_[mapping.get()] = {piece, mapping};
  return mapping.get();
}

void Remote::FreeShared(void* address, int32_t memory_space) {
  RequireOwner();
  const std::scoped_lock lock(mutex_);
  memory_.Free(pieces_.extract(address).mapped().first);
  Call({}, Request::kDeallocate, memory_space, reinterpret_cast<uintptr_t>(address));
}

}  // namespace mortise::host
