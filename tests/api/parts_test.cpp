// What a runtime needs to hand parts of its graphs to Mortise.
#include "mortise/parts.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <map>

#include "models.hpp"
#include "mortise/mortise.hpp"

namespace {

struct Verdict {
  bool is_supported;
  bool is_work;
  std::string refusals;
};

std::map<std::string, Verdict> SupportOf(const std::string& graph, const mortise::SessionOptions& options = {}) {
  const std::string model = ModelBytes(graph);
  const MortisePart part{sizeof part, model.data(), model.size()};
  std::map<std::string, Verdict> found;
  const auto add = [](void* context, const MortiseNodeSupport* node) {
    (*static_cast<decltype(found)*>(context))[node->output] = {node->is_supported != 0, node->is_work != 0,
                                                               node->refusals};
  };
  mortise::detail::Check(
      MortisePartSupport(mortise::Host().get(), &part, mortise::detail::PlainOptions(options).get(), add, &found));
  return found;
}

}  // namespace

TEST_CASE("A part's support is told node by node, and a subgraph's for its owner") {
  const auto found = SupportOf(R"(g (float[n, 2] x, bool c) => (float[n, 2] y) {
    one = Constant<value_float = 1.0>()
    two = Add(one, one)
    flat = Flatten(x)
    sum = Add(flat, two)
    y = If(c) <then_branch = t () => (float[n, 2] a) { [inner] a = Hardmax(sum) },
               else_branch = e () => (float[n, 2] b) { b = Relu(sum) }> })",
                               {.require = {"aicore"}});
  CHECK(found.size() == 3);
  CHECK((found.at("flat").is_supported && !found.at("flat").is_work));
  CHECK((found.at("sum").is_supported && found.at("sum").is_work));
  CHECK(!found.at("y").is_supported);
  CHECK_THAT(found.at("y").refusals, Catch::Matchers::StartsWith("aicore: for node 'inner' (Hardmax) inside it, "));
}

TEST_CASE("A run has the same result on threads that it is lent, in whatever order they work") {
  const mortise::Session session = mortise::Session::FromMemory(
      mortise::Host(), ModelBytes("g (float[256, 256] x) => (float[256, 256] y) { y = MatMul(x, x) }"));
  const std::vector<mortise::Tensor> inputs = session.RandomInputs();
  const auto backwards = [](void* /*context*/, size_t count, MortiseLoopBody body, void* argument) {
    while (count > 0) body(argument, --count, 0);
  };
  MortiseThreadPool lent{sizeof lent, nullptr, 64, backwards};
  CHECK(session.Run(inputs, {.threads = &lent})[0].bytes() == session.Run(inputs)[0].bytes());

  lent.parallel_for = nullptr;
  CHECK_THROWS_WITH(session.Run(inputs, {.threads = &lent}), Catch::Matchers::ContainsSubstring("no parallel_for"));
}

TEST_CASE("A run asks for an output's memory once it knows the shape") {
  const mortise::Session session = mortise::Session::FromMemory(
      mortise::Host(),
      ModelBytes("g (float[n] x) => (float[n] kept, float[m] y) { kept = Neg(x) y = Concat<axis = 0>(x, kept) }"));
  const std::vector<float> x{1, 2};
  const auto input = mortise::Tensor::Borrow(mortise::DataType::kFloat32, {2}, x.data(), sizeof(float) * x.size());
  std::vector<float> mine;
  const auto allocate = [&](size_t position, mortise::DataType /*type*/, mortise::Dims dims, size_t size) -> void* {
    if (position == 0) return nullptr;
    CHECK(dims[0] * sizeof(float) == size);
    mine.resize(dims[0]);
    return mine.data();
  };
  const std::vector<mortise::Tensor> outputs = session.Run({input}, {.allocate_output = allocate});
  CHECK(outputs[0].data<float>()[1] == -2);
  CHECK(outputs[1].data<float>() == mine.data());
  CHECK(mine == std::vector<float>{1, 2, -1, -2});

  const auto fail = [](auto...) -> void* { throw std::length_error("no room"); };
  CHECK_THROWS_AS(session.Run({input}, {.allocate_output = fail}), std::length_error);
}
