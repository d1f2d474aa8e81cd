#include <algorithm>
#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdlib>
#include <thread>

#include "allocations.hpp"
#include "models.hpp"
#include "mortise/mortise.hpp"

using namespace mortise;
using Catch::Matchers::ContainsSubstring;

namespace {

// Self-attention, with the shape arithmetic that exporters write around it.
constexpr const char* kAttention = R"(
  attention (float[1, length, 8] x) => (float[1, length, 8] y)
  <int64[1] zero = {0}, int64[1] two = {2}, int64[2] heads = {2, 4}> {
    shape = Shape(x)
    leading = Slice(shape, zero, two)
    split_shape = Concat<axis = 0>(leading, heads)
    split = Reshape(x, split_shape)
    q = Transpose<perm = [0, 2, 1, 3]>(split)
    k = Transpose<perm = [0, 2, 3, 1]>(split)
    scores = MatMul(q, k)
    weights = Softmax(scores)
    mixed = MatMul(weights, q)
    back = Transpose<perm = [0, 2, 1, 3]>(mixed)
    joined = Reshape(back, shape)
    y = Add(joined, x)
  })";

constexpr const char* kNegateTwice = "g (float[3] x) => (float[3] y) { t = Neg(x) y = Neg(t) }";

std::string ResultAt(const Session& session, int length) {
  return std::string(session.Run(session.RandomInputs(StrCat("x:1,", length, ",8"), length))[0].bytes());
}

}  // namespace

TEST_CASE("One session at changing lengths gives what fresh ones give") {
  const SessionOptions options =
      GENERATE(SessionOptions{}, SessionOptions{.exclude = {"aicore"}}, SessionOptions{.optimize = false});
  const Host host;
  const Session reused = Session::FromMemory(host, ModelBytes(kAttention), options);
  for (const int length : {1, 7, 2, 7}) {
    CHECK(ResultAt(reused, length) == ResultAt(Session::FromMemory(host, ModelBytes(kAttention), options), length));
  }
  CHECK_THAT(reused.StatisticsJson(),
             ContainsSubstring("\"stretches\": 4,") && ContainsSubstring("\"plan_cache_misses\": 3,"));
}

TEST_CASE("Threads that share a session get the single-threaded results, also when plans are evicted") {
  constexpr int kLengths = 80;
  const Session session = Session::FromMemory(Host(), ModelBytes(kAttention));
  std::vector<std::string> expected(kLengths);
  for (int i = 0; i < kLengths; ++i) expected[i] = ResultAt(session, i + 1);
  std::atomic<int> mismatches = 0;
  {
    std::vector<std::jthread> threads;
    for (const int stride : {1, 3, 7, 11}) {
      threads.emplace_back([&, stride] {
        for (int i = 0; i < 2 * kLengths * stride; i += stride) {
          mismatches += ResultAt(session, i % kLengths + 1) != expected[i % kLengths];
        }
      });
    }
  }
  CHECK(mismatches == 0);
}

TEST_CASE("A repeated run into the caller's buffers allocates nothing") {
  const Session session = Session::FromMemory(Host({.plugin_directories = {TEST_PLUGINS "/plain"}}),
                                              ModelBytes("g (float[3] x) => (float[3] y) { t = Relu(x) y = Relu(t) }"));
  std::array x{-1.0F, 0.5F, 2.0F};
  std::array y{9.0F, 9.0F, 9.0F};
  const Tensor input = Tensor::Borrow(DataType::kFloat32, {3}, x.data(), sizeof x);
  const Tensor output = Tensor::Borrow(DataType::kFloat32, {3}, y.data(), sizeof y);
  const MortiseTensor* input_handle = input.get();
  MortiseTensor* output_handle = output.get();
  REQUIRE(MortiseSessionRun(session.get(), nullptr, &input_handle, 1, &output_handle, 1) == nullptr);
  CHECK(y == std::array{0.0F, 0.5F, 2.0F});

  x[0] = 4;
  const size_t before = AllocationCount();
  const MortiseStatus* status = MortiseSessionRun(session.get(), nullptr, &input_handle, 1, &output_handle, 1);
  const size_t during = AllocationCount() - before;
  CHECK(status == nullptr);
  CHECK(during == 0);
  CHECK(y[0] == 4);
}

TEST_CASE("An output buffer of the wrong shape is refused and left alone") {
  const Session session = Session::FromMemory(Host(), ModelBytes(kNegateTwice));
  std::array y{9.0F, 9.0F};
  std::vector outputs{Tensor::Borrow(DataType::kFloat32, {2}, y.data(), sizeof y)};
  CHECK_THROWS_WITH(session.Run(session.RandomInputs(), outputs),
                    ContainsSubstring("is float32[2]; wanted float32[3]"));
  CHECK(y == std::array{9.0F, 9.0F});
}

TEST_CASE("Outputs share no memory with inputs, constants or each other") {
  const Session session = Session::FromMemory(Host(), ModelBytes(R"(
    g (float[2] x) => (float[2] x, float[2] view, float[2] c, float[2] n, float[2] n) <float[2] c = {1, 2}> {
      view = Identity(x)
      n = Neg(x)
    })"));
  const std::vector<Tensor> inputs = session.RandomInputs();
  const std::string original(inputs[0].bytes());
  const std::vector<Tensor> outputs = session.Run(inputs);
  for (size_t i = 0; i < outputs.size(); ++i) *outputs[i].data<float>() = static_cast<float>(100 + i);
  for (size_t i = 0; i < outputs.size(); ++i) CHECK(*outputs[i].data<float>() == static_cast<float>(100 + i));
  CHECK(inputs[0].bytes() == original);
  CHECK(*session.Run(inputs)[2].data<float>() == 1);
}

TEST_CASE("A session outlives the handle of its host, and a result its session") {
  MortiseHost* host = nullptr;
  MortiseSession* session = nullptr;
  const std::string model = ModelBytes(kNegateTwice);
  REQUIRE(MortiseHostCreate(nullptr, &host) == nullptr);
  REQUIRE(MortiseSessionCreateFromMemory(host, model.data(), model.size(), nullptr, &session) == nullptr);
  MortiseHostRelease(host);
  MortiseTensor* input = nullptr;
  MortiseTensor* output = nullptr;
  REQUIRE(MortiseSessionRandomInputs(session, nullptr, 1, &input, 1) == nullptr);
  REQUIRE(MortiseSessionRun(session, nullptr, &input, 1, &output, 1) == nullptr);
  MortiseSessionRelease(session);
  CHECK(Tensor(output).bytes() == Tensor(input).bytes());
}

TEST_CASE("After a store is lost, the next run has a new session with it") {
  std::vector<std::string> calls;
  const auto record = [&](MortiseLogLevel /*level*/, std::string_view source, std::string_view message) {
    if (source == "scripted" && message.ends_with("Session")) calls.emplace_back(message);
  };
  {
    const Host host({.plugin_directories = {TEST_PLUGINS "/scripted"},
                     .store_options = {"scripted.fail=launch", StrCat("scripted.code=", int{MORTISE_STORE_LOST})},
                     .log = record,
                     .log_level = MORTISE_LOG_INFO});
    const Session session = Session::FromMemory(host, ModelBytes(kNegateTwice), {.prefer = {"scripted"}});
    for (int i = 0; i < 2; ++i) CHECK_THROWS_WITH(session.Run(session.RandomInputs()), ContainsSubstring("'scripted'"));
  }
  CHECK(calls == std::vector<std::string>{"call CreateSession", "call DestroySession", "call CreateSession",
                                          "call DestroySession"});
}

TEST_CASE("MORTISE_PLUGIN_PATH is read only when asked") {
  setenv("MORTISE_PLUGIN_PATH", TEST_PLUGINS "/plain", 1);
  CHECK_THAT(Host().PluginsJson(), !ContainsSubstring("libplain.so"));
  CHECK_THAT(Host({.read_plugin_path = true}).PluginsJson(), ContainsSubstring("libplain.so"));
  unsetenv("MORTISE_PLUGIN_PATH");
}

TEST_CASE("Wrong arguments are errors") {
  const Session session = Session::FromMemory(Host(), ModelBytes(kNegateTwice));
  std::array<float, 4> data{};
  CHECK_THROWS_WITH(session.Run({}), ContainsSubstring("0 inputs were given; the model has 1"));
  CHECK_THROWS_WITH(session.Run({Tensor()}), ContainsSubstring("input 'x' is not given"));
  CHECK_THROWS_WITH(Tensor::Borrow(DataType::kFloat32, {3}, data.data(), 8),
                    ContainsSubstring("8 bytes; float32[3] needs 12"));
  CHECK_THROWS_WITH(Tensor::Borrow(DataType::kFloat32, {1}, reinterpret_cast<char*>(data.data()) + 1, 4),
                    ContainsSubstring("aligned"));
  CHECK_THROWS_WITH(Tensor(DataType::kFloat32, {1 << 30, 1 << 30, 1 << 30}), ContainsSubstring("2^48 elements"));
  CHECK_THROWS_WITH(Session::FromMemory(Host(), "text"), ContainsSubstring("not an ONNX model"));
}

TEST_CASE("A field that this library lacks is refused unless it is zero") {
  struct Longer {
    MortiseHostOptions known{sizeof(Longer)};
    int64_t later = 0;
  };
  const auto create = [](const Longer& options) {
    MortiseHost* host = nullptr;
    detail::Check(MortiseHostCreate(&options.known, &host));
    MortiseHostRelease(host);
  };
  CHECK_NOTHROW(create({}));
  CHECK_THROWS_WITH(create({.later = 1}), ContainsSubstring("newer than Mortise"));
  CHECK_THROWS_WITH(create({.known = {.struct_size = sizeof(Longer), .reserved = 1}}), ContainsSubstring("newer"));
  const MortiseType unsized{};
  CHECK_THROWS_WITH(Tensor::Load("x.bin", &unsized), ContainsSubstring("struct_size"));
}
