#include <sys/wait.h>

#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>
#include <fstream>
#include <thread>

#include "models.hpp"
#include "mortise/mortise.hpp"

using namespace mortise;
using Catch::Matchers::ContainsSubstring;
namespace fs = std::filesystem;

namespace {

// y = -x + 1, by way of a constant to fold, a group and a node alone.
constexpr const char* kModel = R"(g (float[2] x) => (float[2] y) <float minus_one = {-1}> {
  one = Neg(minus_one) [pair] a = Neg(x) b = Neg(a) [last] c = Neg(b) y = Add(c, one) })";
constexpr const char* kCustomModel =
    "g (float[2] x) => (float[2] y) <float one = {1}> { c = com.example.Minus(x) y = Add(c, one) }";
const std::vector<float> kResult{-1, 4};

constexpr std::array kMethods{"Initialize",
                              "GetAllOpsKernelInfo",
                              "ListDevices",
                              "ListMemorySpaces",
                              "CreateSession",
                              "CheckSupported",
                              "CheckAccuracySupported",
                              "CheckCompatibility",
                              "Infer",
                              "ClaimGroups",
                              "CompileOp",
                              "CalcOpRunningParam",
                              "GenerateTask",
                              "GenSingleOpRunTask",
                              "GenMemCopyTask",
                              "LoadTask",
                              "launch",
                              "launch_last",
                              "release",
                              "Allocate",
                              "Deallocate",
                              "CreateStream",
                              "DestroyStream",
                              "Copy",
                              "Wait",
                              "DestroySession",
                              "Finalize"};

std::vector<float> ResultOf(const Session& session, const RunOptions& options = {}) {
  std::array x{2.0F, -3.0F};
  return session.Run({Tensor::Borrow(DataType::kFloat32, {2}, x.data(), sizeof x)}, options)[0]
      .elements<float>()
      .ToVector();
}

ptrdiff_t OpenDescriptors() { return std::distance(fs::directory_iterator("/proc/self/fd"), fs::directory_iterator()); }

std::string Mappings() {
  std::ifstream maps("/proc/self/maps");
  return {std::istreambuf_iterator<char>(maps), {}};
}

struct Fragile {
  Fragile() {
    fs::remove_all(folder);
    fs::create_directories(folder);
    fs::copy(TEST_PLUGINS "/fragile/libfragile.so", folder);
    std::ofstream(model, std::ios::binary) << ModelBytes(kModel);
    std::ofstream(custom, std::ios::binary) << ModelBytes(kCustomModel);
    Compile(MakeHost(), model, compiled, options);
  }

  Host MakeHost(double timeout = 0) {
    const auto log = [this](MortiseLogLevel /*level*/, std::string_view /*source*/, std::string_view text) {
      messages += StrCat(text, "\n");
    };
    return Host({.plugin_directories = {folder},
                 .store_options = {"fragile.trigger=" + trigger.native()},
                 .threads = 1,
                 .log = log,
                 .log_level = MORTISE_LOG_INFO,
                 .isolate = {"fragile"},
                 .store_timeout_seconds = timeout});
  }
  void Arm(std::string_view method, std::string_view fault) const { std::ofstream(trigger) << method << ' ' << fault; }

  // Takes a session through its whole life, until the fault has struck. Only a lost store may come of it.
  void Inject(const Host& host, std::string_view method, std::string_view fault, bool fall_back) {
    INFO(fault << " in " << method);
    options.fall_back = fall_back && method != "Infer";
    Arm(method, fault);
    // Under a short time limit, a busy machine can lose the worker before it comes to the method.
    for (int attempt = 0; attempt < 20 && fs::exists(trigger); ++attempt) {
      try {
        const fs::path& file = method == "Infer" ? custom : method == "CheckCompatibility" ? compiled : model;
        const std::vector<float> result = ResultOf(Session(host, file, options));
        CHECK(result == kResult);
      } catch (const Error& error) {
        CHECK(error.code() == Code::kStoreLost);
        CHECK(!options.fall_back);
        CHECK_THAT(error.what(), ContainsSubstring("store 'fragile'"));
      }
    }
    CHECK(!fs::exists(trigger));
  }

  const fs::path folder = fs::absolute("fragile");
  const fs::path trigger = folder / "trigger";
  const fs::path model = folder / "model.onnx";
  const fs::path custom = folder / "custom.onnx";
  const fs::path compiled = folder / "model.mtm";
  SessionOptions options{.prefer = {"fragile"}};
  std::string messages;
};

}  // namespace

TEST_CASE_METHOD(Fragile, "A thousand faults give no crash, wrong result or leak") {
  const ptrdiff_t descriptors = OpenDescriptors();
  size_t faults = 0;
  {
    const Host patient = MakeHost();
    const Host impatient = MakeHost(0.5);
    for (int round = 0; faults < 1000; ++round) {
      for (const char* method : kMethods) {
        for (const char* fault : {"segfault", "abort", "exit", "kill", "hang"}) {
          const bool hangs = fault == std::string_view("hang");
          if (hangs && round > 0) continue;
          Inject(hangs ? impatient : patient, method, fault, (round + faults++) % 2 == 0);
        }
      }
    }
  }
  CHECK(OpenDescriptors() == descriptors);
  CHECK(waitpid(-1, nullptr, WNOHANG) == -1);
  CHECK_THAT(Mappings(), !ContainsSubstring("memfd:mortise") && !ContainsSubstring("libfragile"));
}

TEST_CASE_METHOD(Fragile, "The next run has a new worker") {
  const Session session(MakeHost(), model, options);
  for (int i = 0; i < 3; ++i) {
    CHECK(ResultOf(session) == kResult);
    CHECK_THAT(Mappings(), ContainsSubstring("memfd:mortise") && !ContainsSubstring("libfragile"));
    Arm("launch_last", "segfault");
    CHECK_THROWS_WITH(ResultOf(session), "node 'last' (Neg) on store 'fragile': its worker crashed with SIGSEGV");
  }
  CHECK_THAT(session.StatisticsJson(), ContainsSubstring("\"runs\": 6,") && ContainsSubstring("\"errors\": 3,"));
}

TEST_CASE_METHOD(Fragile, "With fallback the same run finishes, and the next is the store's again") {
  options.fall_back = true;
  const Session session(MakeHost(), model, options);
  Arm("launch_last", "abort");
  CHECK(ResultOf(session) == kResult);
  CHECK_THAT(std::exchange(messages, ""), ContainsSubstring("SIGABRT; finishing the run on the other stores"));
  CHECK(ResultOf(session) == kResult);
  CHECK_THAT(messages, ContainsSubstring("compiling in process"));
  CHECK_THAT(session.StatisticsJson(), ContainsSubstring("\"errors\": 0,") && ContainsSubstring("\"fallbacks\": 1,"));
}

TEST_CASE_METHOD(Fragile, "A new worker loads the saved tasks, also once its library has been replaced") {
  const Session session(MakeHost(), compiled);
  for (const bool changes : {false, true}) {
    Arm("launch", "kill");
    CHECK_THROWS(ResultOf(session));
    if (changes) std::ofstream(folder / "libfragile.so", std::ios::app) << "version 2";
    messages.clear();
    CHECK(ResultOf(session) == kResult);
    CHECK_FALSE(messages.contains("compiling in process"));
  }
}

TEST_CASE_METHOD(Fragile, "Cancelling stops a worker that hangs") {
  const Session session(MakeHost(), model, options);
  Arm("launch_last", "hang");
  int32_t cancelled = 0;
  const std::jthread canceller([&] {
    while (fs::exists(trigger)) std::this_thread::yield();
    std::atomic_ref<int32_t>{cancelled}.store(1);
  });
  CHECK_THROWS_WITH(ResultOf(session, {.cancelled = &cancelled}), "the run was cancelled");
  CHECK(ResultOf(session) == kResult);
}

TEST_CASE_METHOD(Fragile, "Threads share an isolated store through its crashes") {
  options.fall_back = true;
  const Session session(MakeHost(), model, options);
  std::atomic<int> wrong = 0;
  {
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int run = 0; run < 50; ++run) {
          if (run % 10 == 0) Arm("launch_last", "kill");
          wrong += ResultOf(session) != kResult ? 1 : 0;
        }
      });
    }
  }
  CHECK(wrong == 0);
  CHECK_THAT(session.StatisticsJson(), !ContainsSubstring("\"fallbacks\": 0,"));
}
