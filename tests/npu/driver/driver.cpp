#include "driver/driver.hpp"

#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <format>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "driver/core.hpp"

namespace npu {
namespace {

std::optional<uint64_t> ReadSetting(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::optional<uint64_t>(std::stoull(text)) : std::nullopt;
}

size_t Present(size_t device) {
  if (device >= CountDevices()) throw std::runtime_error(std::format("there is no device {}", device));
  return device;
}

}  // namespace

struct Buffer {
  size_t device;
  std::vector<std::byte> bytes;
};

size_t CountDevices() { return ReadSetting("NPU_DEVICES").value_or(2); }

// All ones is NaN in float16, so reading what nobody wrote shows in the result.
Buffer* AllocateBuffer(size_t device, size_t size) {
  return new Buffer{Present(device), std::vector(size, std::byte{0xff})};
}

void FreeBuffer(Buffer* buffer) noexcept { delete buffer; }

class Queue::Worker {
 public:
  explicit Worker(size_t id) : device(id), thread_([this](const std::stop_token& stop) { Serve(stop); }) {}

  Memory Map(Region region) const {
    if (region.buffer == nullptr) return {};
    if (region.buffer->device != device) throw std::runtime_error("a buffer belongs to another device");
    return Slice(region.buffer->bytes, region.offset, region.size);
  }

  void Post(std::optional<uint64_t> tag, std::function<void()> work) {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back({tag, std::move(work)});
    changed_.notify_all();
  }

  std::optional<Fault> Drain() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return jobs_.empty(); });
    return std::exchange(fault_, std::nullopt);
  }

  const size_t device;
  const std::optional<uint64_t> failing_program = ReadSetting("NPU_FAIL_LAUNCH");
  uint64_t submitted = 0;

 private:
  struct Job {
    std::optional<uint64_t> tag;
    std::function<void()> work;
  };

  void Serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return !jobs_.empty(); })) {
      // The job stays listed while it runs, which keeps Drain away from the fault.
      const Job& job = jobs_.front();
      lock.unlock();
      try {
        if (!fault_) job.work();
      } catch (const std::exception& error) {
        fault_ = {job.tag, std::format("device {} faulted: {}", device, error.what())};
      }
      lock.lock();
      jobs_.pop_front();
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Job> jobs_;
  std::optional<Fault> fault_;
  std::jthread thread_;  // Last, so that it stops before the rest goes.
};

Queue::Queue(size_t device) : worker_(std::make_unique<Worker>(Present(device))) {}

Queue::~Queue() { worker_->Drain(); }

size_t Queue::device() const { return worker_->device; }

void Queue::Write(const void* from, Region to) {
  worker_->Post(std::nullopt, [=, this] { std::memcpy(worker_->Map(to).data(), from, to.size); });
}

void Queue::Read(Region from, void* to) {
  worker_->Post(std::nullopt, [=, this] { std::memcpy(to, worker_->Map(from).data(), from.size); });
}

void Queue::Submit(std::vector<Instruction> program, std::vector<Region> regions, uint64_t tag) {
  const bool must_fail = worker_->submitted++ == worker_->failing_program;
  worker_->Post(tag, [this, must_fail, program = std::move(program), regions = std::move(regions)] {
    if (must_fail) throw std::runtime_error("NPU_FAIL_LAUNCH names this program");
    std::vector<Memory> memory;
    memory.reserve(regions.size());
    for (const Region& region : regions) memory.push_back(worker_->Map(region));
    for (const Instruction& instruction : program) Execute(instruction, memory);
  });
}

std::optional<Fault> Queue::Drain() { return worker_->Drain(); }

}  // namespace npu
