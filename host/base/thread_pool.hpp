#pragma once

#include <atomic>
#include <cstddef>

#include "mortise/abi.h"

namespace mortise::host {

// A share of the process's compute threads, as stores see it.
class ThreadPool {
 public:
  static constexpr size_t kMaxThreads = 4096;

  // 0 asks for one thread per CPU that the process may use.
  // Work is split for `thread_count` threads even if, by `limit`, fewer may run.
  explicit ThreadPool(size_t thread_count, size_t limit = kMaxThreads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  size_t thread_count() const { return abi_.thread_count; }
  const MortiseThreadPool& abi() const { return abi_; }

 private:
  static void ParallelFor(void* context, size_t count, MortiseLoopBody body, void* argument);

  MortiseThreadPool abi_;
  size_t most_lanes_;
  std::atomic_flag is_busy_;
};

// While it lives, the loops that this thread starts in any pool run on the program's threads, unless `lent` is null.
class LentThreads {
 public:
  explicit LentThreads(const MortiseThreadPool* lent);
  LentThreads(const LentThreads&) = delete;
  LentThreads& operator=(const LentThreads&) = delete;
  ~LentThreads();

 private:
  const MortiseThreadPool* outer_;
};

}  // namespace mortise::host
