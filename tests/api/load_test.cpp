// Long and concurrent use of the API. `./dev sanitize thread` runs it under ThreadSanitizer.
#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fstream>
#include <random>
#include <thread>

#include "models.hpp"
#include "mortise/mortise.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak]] size_t __sanitizer_get_current_allocated_bytes();

using namespace mortise;

namespace {

// A product, shape arithmetic, a shape that depends on data and a subgraph: each is planned and cached in its own way.
constexpr const char* kEveryKindOfPlan = R"(
  g (float[rows, length, 2] x) => (float[rows, ?] flat, int64[3, ?] where, float[rows, length, 2] chosen)
  <float[2, 2] w = {1, -2, 3, 0.5}, int64[1] rest = {-1}, float zero = {0}> {
    product = MatMul(x, w)
    active = Relu(product)
    leading = Shape<end = 1>(x)
    shape = Concat<axis = 0>(leading, rest)
    flat = Reshape(active, shape)
    where = NonZero(active)
    total = ReduceSum<keepdims = 0>(x)
    is_positive = Greater(total, zero)
    chosen = If(is_positive) <then_branch = t () => (float[rows, length, 2] a) { a = Softmax(product) },
                              else_branch = e () => (float[rows, length, 2] b) { b = Neg(product) }>
  })";

std::vector<Tensor> InputsAt(const Session& session, int rows, int length) {
  return session.RandomInputs(StrCat("x:", rows, ",", length, ",2"), rows * 1000 + length);
}

std::string ResultOf(const Session& session, const std::vector<Tensor>& inputs) {
  std::string result;
  for (const Tensor& output : session.Run(inputs)) result += StrCat(output.dims(), output.bytes());
  return result;
}

// The heap shows a leak of a few bytes a step. Resident memory is coarser, but also shows code that a store generates.
struct MemoryUse {
  int64_t heap = 0;
  int64_t resident = 0;

  static MemoryUse Now() {
    // A sanitizer has a heap of its own, and holds on to what is freed.
    if (__sanitizer_get_current_allocated_bytes != nullptr) {
      return {static_cast<int64_t>(__sanitizer_get_current_allocated_bytes())};
    }
    malloc_trim(0);
    const struct mallinfo info = mallinfo();
    int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return {int64_t{info.uordblks} + info.hblkhd, pages * getpagesize()};
  }
};

void CheckFlat(const MemoryUse& before) {
  const MemoryUse after = MemoryUse::Now();
  CHECK(after.heap - before.heap < 64 << 10);
  CHECK(after.resident - before.resident < 4 << 20);
}

}  // namespace

TEST_CASE("Eight threads making 10,000 runs of one session at mixed shapes get the single-threaded results") {
  constexpr int kThreads = 8;
  constexpr int kRuns = 10'000;
  // More shapes than a session keeps plans for, so that plans are evicted while other threads run them.
  constexpr int kShapes = 96;
  const Host host;
  const Session alone = Session::FromMemory(host, ModelBytes(kEveryKindOfPlan));
  std::vector<std::vector<Tensor>> inputs(kShapes);
  std::vector<std::string> expected(kShapes);
  for (int i = 0; i < kShapes; ++i) {
    inputs[i] = InputsAt(alone, i % 4 + 1, i / 4 * 5 + 1);
    expected[i] = ResultOf(alone, inputs[i]);
  }

  const Session shared = Session::FromMemory(host, ModelBytes(kEveryKindOfPlan));
  std::atomic<int> matches = 0;
  std::vector<std::jthread> threads(kThreads);
  for (int seed = 0; seed < kThreads; ++seed) {
    threads[seed] = std::jthread([&, random = std::mt19937(seed)]() mutable {
      for (int run = 0; run < kRuns / kThreads; ++run) {
        const size_t shape = random() % kShapes;
        matches += ResultOf(shared, inputs[shape]) == expected[shape];
      }
    });
  }
  threads.clear();
  CHECK(matches == kRuns);
}

TEST_CASE("Runs go on, and get their results, while another's refusals have the model placed again") {
  const Host host({.plugin_directories = {TEST_PLUGINS "/counting"}, .store_options = {"counting.refuse=5"}});
  const std::string model = ModelBytes("g (float[n] x) => (float[n] y) { twice = Add(x, x) y = Neg(twice) }");
  const Session reference = Session::FromMemory(host, model, {.exclude = {"counting"}});
  for (int round = 0; round < 20; ++round) {
    const Session shared = Session::FromMemory(host, model);
    std::atomic<int> mismatches = 0;
    std::vector<std::jthread> threads(4);
    for (int first = 0; first < std::ssize(threads); ++first) {
      threads[first] = std::jthread([&, first] {
        for (int size = first + 1; size < 12; ++size) {
          const std::vector<Tensor> inputs = shared.RandomInputs(StrCat("x:", size), size);
          mismatches += ResultOf(shared, inputs) != ResultOf(reference, inputs);
        }
      });
    }
    threads.clear();
    CHECK(mismatches == 0);
    CHECK(shared.StatisticsJson().contains("\"fallbacks\": 2"));
  }
}

TEST_CASE("Memory is flat over 2,000 distinct shapes") {
  const SessionOptions options = GENERATE(SessionOptions{}, SessionOptions{.exclude = {"aicore"}});
  const Session session = Session::FromMemory(Host(), ModelBytes(kEveryKindOfPlan), options);
  // Largest first, so that the arena is as large as it will be.
  const auto run_rows = [&](int from, int to) {
    for (int rows = from; rows > to; --rows) {
      for (int length = 50; length > 0; --length) session.Run(InputsAt(session, rows, length));
    }
  };
  run_rows(80, 40);
  const MemoryUse with_full_caches = MemoryUse::Now();
  run_rows(40, 0);
  CheckFlat(with_full_caches);
}

TEST_CASE("Memory is flat over 1,000 sessions opened, run and closed") {
  const Host host;
  const std::string model = ModelBytes(kEveryKindOfPlan);
  const auto use_sessions = [&](int count) {
    for (int i = 0; i < count; ++i) {
      const Session session = Session::FromMemory(host, model);
      session.Run(InputsAt(session, 2, 3));
    }
  };
  use_sessions(20);
  const MemoryUse warm = MemoryUse::Now();
  use_sessions(1000);
  CheckFlat(warm);
}

TEST_CASE("A host may be released while its sessions run, and they may end in any order") {
  const std::string model = ModelBytes(kEveryKindOfPlan);
  const Host other_host;
  const Session reference = Session::FromMemory(other_host, model);
  const std::string expected = ResultOf(reference, InputsAt(reference, 2, 3));

  // The C++ layer keeps a session's host alive, so this takes the C API.
  MortiseHost* host = nullptr;
  REQUIRE(MortiseHostCreate(nullptr, &host) == nullptr);
  std::atomic<int> matches = 0;
  std::atomic_flag is_released;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    MortiseSession* handle = nullptr;
    detail::Check(MortiseSessionCreateFromMemory(host, model.data(), model.size(), nullptr, &handle));
    thread = std::jthread([&, handle](const std::stop_token& stop) {
      const Session session(other_host, handle);
      for (int length = 1; !is_released.test() && !stop.stop_requested(); length = length % 100 + 1) {
        session.Run(InputsAt(session, 1, length));
      }
      // A new shape, so that the stores are asked to plan as well as to launch.
      matches += ResultOf(session, InputsAt(session, 2, 3)) == expected;
    });
  }
  MortiseHostRelease(host);
  is_released.test_and_set();
  threads.clear();
  CHECK(matches == 4);
}
