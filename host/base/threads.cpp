#include "base/threads.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <boost/core/yield_primitives.hpp>
#include <cfenv>
#include <chrono>
#include <climits>
#include <memory>
#include <span>
#include <system_error>
#include <thread>

#include "base/cpus.hpp"

namespace mortise::host {
namespace {

// A caller reserves it, offers it a lane, and collects it. Each has its own cache lines.
class alignas(128) ComputeThread {
 public:
  bool TryReserve() {
    if (stage_.load(std::memory_order_relaxed) != kIdle || !Advance(kIdle, kReserved)) return false;
    if (is_started_ || TryStart()) return true;
    stage_ = kIdle;
    return false;
  }

  // `earlier` is the thread that the same caller reserved before this one, which Collect returns.
  void Offer(MortiseLoopBody body, void* argument, size_t lane, ComputeThread* earlier) {
    body_ = body;
    argument_ = argument;
    lane_ = lane;
    earlier_ = earlier;
    Announce(kOffered);
  }

  // A thread that is asleep or has lost its CPU is not waited for.
  ComputeThread* Collect() {
    Advance(kOffered, kReserved) ? body_(argument_, lane_, lane_) : Await(kDone);
    ComputeThread* const earlier = earlier_;
    stage_.store(kIdle, std::memory_order_release);
    return earlier;
  }

 private:
  enum Stage : uint32_t { kIdle, kReserved, kOffered, kRunning, kDone };

  bool TryStart() {
    try {
      std::thread thread(&ComputeThread::Serve, this);
      pthread_setname_np(thread.native_handle(), "mortise");
      thread.detach();
      is_started_ = true;
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): at a limit on threads, the caller works.
    }
    return is_started_;
  }

  [[noreturn]] void Serve() {
    // The thread that started it may be pinned, or in a kernel that has changed the floating-point modes.
    cpu_set_t allowed;
    if (sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
    std::fesetenv(FE_DFL_ENV);
    for (;;) {
      Await(kOffered);
      if (!Advance(kOffered, kRunning)) continue;
      body_(argument_, lane_, lane_);
      Announce(kDone);
    }
  }

  bool Advance(Stage from, Stage to) { return stage_.compare_exchange_strong(from, to); }

  void Announce(Stage stage) {
    stage_ = stage;
    if (sleepers_ > 0) syscall(SYS_futex, &stage_, FUTEX_WAKE_PRIVATE, INT_MAX);
  }

  // Waking takes longer than many loops do, so a thread spins after each, even if the offer has been withdrawn by then.
  // std::atomic's wait would go straight back to sleep.
  void Await(Stage wanted) {
    while (!SpinFor(wanted)) {
      ++sleepers_;
      if (const Stage seen = stage_; seen != wanted) syscall(SYS_futex, &stage_, FUTEX_WAIT_PRIVATE, seen, nullptr);
      --sleepers_;
    }
  }

  bool SpinFor(Stage wanted) const {
    constexpr int kPausesPerYield = 256;
    using Clock = std::chrono::steady_clock;
    for (auto end = Clock::time_point::max();; std::this_thread::yield()) {
      for (int i = 0; i < kPausesPerYield; ++i) {
        if (stage_.load(std::memory_order_acquire) == wanted) return true;
        boost::core::sp_thread_pause();
      }
      const auto now = Clock::now();
      if (now >= end) return false;
      end = std::min(end, now + std::chrono::milliseconds(1));
    }
  }

  std::atomic<Stage> stage_ = kIdle;
  std::atomic<uint32_t> sleepers_ = 0;
  // Only whoever has reserved it writes these.
  bool is_started_ = false;
  MortiseLoopBody body_ = nullptr;
  void* argument_ = nullptr;
  size_t lane_ = 0;
  ComputeThread* earlier_ = nullptr;
};

// Never destroyed, since a program may exit while it runs a model. For the same reason the library is never unloaded.
std::span<ComputeThread> ComputeThreads() {
  static const std::span<ComputeThread> threads = [] {
    pthread_atfork(nullptr, nullptr, [] { std::ranges::uninitialized_value_construct(threads); });
    return std::span(new ComputeThread[UsableCpus() - 1], UsableCpus() - 1);
  }();
  return threads;
}

}  // namespace

void RunLanes(size_t lanes, MortiseLoopBody body, void* argument) {
  size_t lane = 1;
  ComputeThread* last = nullptr;
  // In a fixed order, so that a lane stays with its thread and its data on one core.
  for (ComputeThread& thread : ComputeThreads()) {
    if (lane == lanes) break;
    if (thread.TryReserve()) thread.Offer(body, argument, lane++, std::exchange(last, &thread));
  }
  body(argument, 0, 0);
  for (; lane < lanes; ++lane) body(argument, lane, lane);
  while (last != nullptr) last = last->Collect();
}

}  // namespace mortise::host
