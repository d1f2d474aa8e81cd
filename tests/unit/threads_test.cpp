#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <fstream>
#include <thread>
#include <vector>

#include "base/cpus.hpp"
#include "base/thread_pool.hpp"
#include "mortise/services.hpp"

namespace {

namespace fs = std::filesystem;
using mortise::host::CpuQuota;
using mortise::host::UsableCpus;

struct Groups {
  fs::path root = fs::temp_directory_path() / ("mortise-groups-" + std::to_string(getpid()));

  ~Groups() { fs::remove_all(root); }
  void Write(const fs::path& file, const char* text) const {
    fs::create_directories((root / file).parent_path());
    std::ofstream(root / file) << text << '\n';
  }
  std::optional<size_t> Quota(const char* groups) const {
    Write("groups", groups);
    return CpuQuota(root / "groups", root);
  }
};

// Each index waits for all the others to start, so it ends in time only if each has a thread.
bool RunsAtOnce(const mortise::host::ThreadPool& pool) {
  std::atomic<size_t> started = 0;
  std::atomic<bool> met = true;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  mortise::ThreadPool(&pool.abi()).ParallelFor(pool.thread_count(), [&](size_t /*index*/) {
    for (++started; started < pool.thread_count() && met; std::this_thread::yield())
      met = std::chrono::steady_clock::now() < deadline;
  });
  return met;
}

}  // namespace

TEST_CASE("A container's quota of CPUs is found in either version of cgroups") {
  const Groups groups;
  groups.Write("a/b/cpu.max", "max 100000");
  CHECK(groups.Quota("0::/a/b") == std::nullopt);
  groups.Write("a/cpu.max", "250000 100000");
  CHECK(groups.Quota("0::/a/b") == 3);
  groups.Write("cpu.max", "50000 100000");
  CHECK(groups.Quota("0::/seen/from/outside") == 1);

  groups.Write("cpu/c/cpu.cfs_period_us", "100000");
  groups.Write("cpu/c/cpu.cfs_quota_us", "-1");
  CHECK(groups.Quota("4:cpu,cpuacct:/c") == std::nullopt);
  groups.Write("cpu/c/cpu.cfs_quota_us", "400000");
  CHECK(groups.Quota("5:cpuset:/\n4:cpu,cpuacct:/c") == 4);
  CHECK(groups.Quota("5:cpuset:/c") == std::nullopt);
}

TEST_CASE("Loops from many threads and pools do each index once, with workers that differ") {
  const mortise::host::ThreadPool shared(0);
  std::atomic<size_t> faults = 0;
  const auto run_loops = [&](const mortise::host::ThreadPool& pool) {
    for (size_t loop = 0; loop < 2000; ++loop) {
      std::vector<int> done(loop % 7);
      std::vector<std::atomic<int>> in_use(pool.thread_count());
      mortise::ThreadPool(&pool.abi()).ParallelFor(done.size(), [&](size_t index, size_t worker) {
        faults += in_use.at(worker)++;
        ++done[index];
        --in_use[worker];
      });
      faults += done.size() - std::ranges::count(done, 1);
      // Long enough for the threads to fall asleep.
      if (loop % 500 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(3));
    }
  };
  {
    std::vector<std::jthread> callers;
    for (int i = 0; i < 2; ++i) {
      callers.emplace_back([&] { run_loops(shared); });
      callers.emplace_back([&] { run_loops(mortise::host::ThreadPool(3)); });
    }
  }
  CHECK(faults == 0);
}

TEST_CASE("A forked child has as many threads as its parent") {
  const mortise::host::ThreadPool pool(std::min<size_t>(UsableCpus(), 4));
  REQUIRE(RunsAtOnce(pool));
  const pid_t child = fork();
  if (child == 0) _exit(RunsAtOnce(pool) ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(RunsAtOnce(pool));
}

TEST_CASE("Threads that are lent get the loops of the lender's thread, for as long as they are lent") {
  const mortise::host::ThreadPool pool(2);
  size_t lanes = 0;
  const auto in_turn = [](void* counter, size_t count, MortiseLoopBody body, void* argument) {
    for (size_t lane = 0; lane < count; ++lane, ++*static_cast<size_t*>(counter)) body(argument, lane, 0);
  };
  const MortiseThreadPool threads{sizeof threads, &lanes, 64, in_turn};
  std::atomic<size_t> done = 0;
  const auto run_loop = [&] { mortise::ThreadPool(&pool.abi()).ParallelFor(10, [&](size_t /*index*/) { ++done; }); };
  {
    const mortise::host::LentThreads lent(&threads);
    run_loop();
    std::thread(run_loop).join();
  }
  run_loop();
  CHECK(done == 30);
  CHECK(lanes == (UsableCpus() > 1 ? 2 : 0));
}
