// A decoding step after the first is planned by nobody, and the host allocates nothing for it.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "allocations.hpp"
#include "models.hpp"
#include "mortise/mortise.hpp"

namespace decoding {
namespace {

using namespace mortise;

constexpr int64_t kWidth = 32;
constexpr int64_t kPrompt = 3;
constexpr int64_t kCapacity = 40;

// As onnxruntime-genai's builder writes it.
constexpr const char* kGroupQuery = R"(
  g (float[1, new, 32] x, int64[1, total] mask, float[1, 2, past, 16] keys, float[1, 2, past, 16] values)
    => (float[1, new, 32] y, float[1, 2, total, 16] more_keys, float[1, 2, total, 16] more_values)
  <int64[1] ones = {1}, int64 one = {1}> {
    count = ReduceSum(mask, ones)
    last = Sub(count, ones)
    seqlens = Cast<to = 6>(last)
    shape = Shape(mask)
    length = Gather(shape, one)
    total = Cast<to = 6>(length)
    y, more_keys, more_values =
      com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 2>(x, x, x, keys, values, seqlens, total)
  })";

// As PyTorch's exporters do.
constexpr const char* kConcat = R"(
  g (float[1, new, 32] x, int64[1, total] mask, float[1, 2, past, 16] keys, float[1, 2, past, 16] values)
    => (float[1, new, 32] y, float[1, 2, total, 16] more_keys, float[1, 2, total, 16] more_values)
  <int64[4] by_heads = {1, -1, 2, 16}, int64[3] joined = {1, -1, 32}> {
    split = Reshape(x, by_heads)
    heads = Transpose<perm = [0, 2, 1, 3]>(split)
    more_keys = Concat<axis = 2>(keys, heads)
    more_values = Concat<axis = 2>(values, heads)
    turned = Transpose<perm = [0, 1, 3, 2]>(more_keys)
    scores = MatMul(heads, turned)
    weights = Softmax(scores)
    mixed = MatMul(weights, more_values)
    back = Transpose<perm = [0, 2, 1, 3]>(mixed)
    y = Reshape(back, joined)
  })";

// Runs the prompt and then a token at a time. `cache` has the tensors, if any, that are both inputs and outputs.
void RequireQuietSteps(const Session& session, const std::vector<Tensor>& cache) {
  std::vector<float> x(kPrompt * kWidth);
  for (size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i % 7);
  std::vector<float> y(x.size());
  std::vector<int64_t> mask(kCapacity, 1);
  for (int64_t total = kPrompt; total <= kCapacity; ++total) {
    const int64_t tokens = total == kPrompt ? kPrompt : 1;
    const size_t size = tokens * kWidth * sizeof(float);
    const std::array given{Tensor::Borrow(DataType::kFloat32, {1, tokens, kWidth}, x.data(), size),
                           Tensor::Borrow(DataType::kInt64, {1, total}, mask.data(), total * sizeof(int64_t)),
                           Tensor::Borrow(DataType::kFloat32, {1, tokens, kWidth}, y.data(), size)};
    std::vector<const MortiseTensor*> inputs{given[0].get(), given[1].get()};
    std::vector outputs{given[2].get()};
    for (const Tensor& tensor : cache) {
      inputs.push_back(tensor.get());
      outputs.push_back(tensor.get());
    }
    const size_t before = AllocationCount();
    const MortiseStatus* status =
        MortiseSessionRun(session.get(), nullptr, inputs.data(), inputs.size(), outputs.data(), outputs.size());
    const size_t allocated = AllocationCount() - before;
    INFO("at length " << total << ": " << MortiseStatusMessage(status));
    REQUIRE(status == nullptr);
    if (total > kPrompt + 1) REQUIRE(allocated == 0);
  }
  CHECK_THAT(session.StatisticsJson(), Catch::Matchers::ContainsSubstring("\"plan_cache_misses\": 2,"));
}

}  // namespace

TEST_CASE("Steps with a state neither plan nor allocate") {
  const char* model = GENERATE(kGroupQuery, kConcat);
  const SessionOptions options{.key_values = {"state=keys=more_keys", "state=values=more_values"}};
  RequireQuietSteps(Session::FromMemory(Host(), ModelBytes(model), options), {});
}

TEST_CASE("Steps with one buffer as past and present neither plan nor allocate") {
  std::vector<float> memory(2 * kCapacity * kWidth);
  const size_t size = kCapacity * kWidth * sizeof(float);
  const std::vector cache{Tensor::Borrow(DataType::kFloat32, {1, 2, kCapacity, 16}, memory.data(), size),
                          Tensor::Borrow(DataType::kFloat32, {1, 2, kCapacity, 16}, &memory[kCapacity * kWidth], size)};
  RequireQuietSteps(Session::FromMemory(Host(), ModelBytes(kGroupQuery)), cache);
}

}  // namespace decoding
