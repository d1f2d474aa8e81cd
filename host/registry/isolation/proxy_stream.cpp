#include "registry/isolation/proxy_stream.hpp"

#include <algorithm>
#include <cstring>

#include "base/guarded.hpp"

namespace mortise::host {
namespace {

std::span<char> BytesOf(const MortiseValue& value) {
  return {static_cast<char*>(value.handle) + value.offset, value.byte_size};
}

bool IsInHostMemory(const MortiseValue* value) {
  return value != nullptr && value->memory_space == MORTISE_HOST_MEMORY && value->handle != nullptr;
}

void CopyBytes(const MortiseValue& from, const MortiseValue& to) {
  std::memcpy(BytesOf(to).data(), BytesOf(from).data(), to.byte_size);
}

// The ABI's structs are borrowed for the call, so what is queued is a copy.
MortiseValue BufferOf(MortiseValue value) {
  value.name = "";
  value.rank = 0;
  return value;
}

}  // namespace

void ProxyStream::Queue(FlatWork work, std::span<const MortiseValue* const> inputs,
                        std::span<const MortiseValue* const> outputs) {
  // Host memory is read when the queue is sent, which would be too early for what the queue itself writes there.
  const bool has_downloads = !downloads_.empty() || !last_copies_.empty();
  if (has_downloads && (std::ranges::any_of(inputs, IsInHostMemory) || std::ranges::any_of(outputs, IsInHostMemory)))
    Flush();
  const auto add = [&](FlatWork& next, std::span<const MortiseValue* const> read,
                       std::span<const MortiseValue* const> written) {
    for (const MortiseValue* value : read) next.inputs.push_back(flattener_.Flatten(value, IsInHostMemory(value)));
    for (const MortiseValue* value : written) {
      next.outputs.push_back(flattener_.Flatten(value, IsInHostMemory(value)));
      if (IsInHostMemory(value)) downloads_.push_back(BytesOf(*value));
    }
  };
  for (const auto& [from, to] : std::exchange(last_copies_, {}))
    add(queue_.emplace_back(), std::array{&from}, std::array{&to});
  add(queue_.emplace_back(std::move(work)), inputs, outputs);
}

void ProxyStream::Launch(uint64_t task, const MortiseLaunch& launch) {
  cancelled_ = launch.context->cancelled;
  Queue({.task = task,
         .id = launch.id,
         .is_on_stream = launch.context->stream != nullptr,
         .workspace = flattener_.Flatten(launch.workspace, false)},
        {launch.inputs, launch.input_count}, {launch.outputs, launch.output_count});
}

void ProxyStream::Copy(const MortiseValue& from, const MortiseValue& to) {
  remote_.RequireOwner();
  if (from.memory_space == shared_space_ && to.memory_space == MORTISE_HOST_MEMORY) {
    last_copies_.emplace_back(BufferOf(from), BufferOf(to));
  } else if (to.memory_space == shared_space_ && from.memory_space == MORTISE_HOST_MEMORY && queue_.empty() &&
             last_copies_.empty()) {
    CopyBytes(from, to);
  } else {
    Queue({}, std::array{&from}, std::array{&to});
  }
}

void ProxyStream::Flush() {
  const auto read = [&](ByteReader& results) {
    for (const std::span<char> target : downloads_) results.GetBytes().copy(target.data(), target.size());
  };
  if (failure_.ok() && !queue_.empty()) {
    failure_ = Consume(Guarded(
        [&] { remote_.Call({.read = read, .cancelled = cancelled_}, Request::kRun, flattener_.blobs(), queue_); }));
    failed_launch_ = remote_.last_launch();
  }
  for (const auto& [from, to] : std::exchange(last_copies_, {})) {
    if (failure_.ok()) CopyBytes(from, to);
  }
  flattener_ = {};
  queue_.clear();
  downloads_.clear();
}

void ProxyStream::Wait(uint64_t& failed_launch) {
  Flush();
  cancelled_ = nullptr;
  if (!failure_.ok() && failed_launch_ != kNoLaunch) failed_launch = failed_launch_;
  ThrowIfFailed(std::exchange(failure_, {}));
}

}  // namespace mortise::host
