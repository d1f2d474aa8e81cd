// Runs that want only some outputs, and the options that change a model as it is read.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "models.hpp"
#include "mortise/mortise.hpp"

using namespace mortise;

namespace {

constexpr const char* kTwoBranches = R"(
  branches (float[n] x, int64 index) => (float picked, float[m] sum) <float[1] offset = {10}> {
    picked = Gather(x, index)
    sum = Add(x, offset)
  })";

template <class T>
Tensor Filled(DataType type, const Shape& shape, T value) {
  const Tensor tensor(type, shape);
  for (T& element : tensor.elements<T>()) element = value;
  return tensor;
}

std::vector<Tensor> InputsOutOfRange() {
  return {Filled(DataType::kFloat32, {2}, 1.0F), Filled(DataType::kInt64, {}, int64_t{7})};
}

}  // namespace

TEST_CASE("A skipped output is left alone, and its nodes do not run") {
  const Session session = Session::FromMemory(Host(), ModelBytes(kTwoBranches));
  CHECK_THROWS(session.Run(InputsOutOfRange()));
  std::vector<Tensor> outputs = session.Run(InputsOutOfRange(), {.skipped_outputs = {1, 0}});
  CHECK_FALSE(outputs[0]);
  CHECK(*outputs[1].data<float>() == 11);

  outputs[0] = Filled(DataType::kFloat32, {}, 5.0F);
  session.Run(InputsOutOfRange(), outputs, {.skipped_outputs = {1, 0}});
  CHECK(*outputs[0].data<float>() == 5);
  CHECK_THROWS_WITH(session.Run(InputsOutOfRange(), {.skipped_outputs = {1}}), "1 flags are given for 2 outputs");
}

TEST_CASE("Initializers are replaced by copies, and dimensions are fixed by name") {
  const Tensor offset = Filled(DataType::kFloat32, {1}, 20.0F);
  const Session session =
      Session::FromMemory(Host(), ModelBytes(kTwoBranches),
                          {.key_values = {"dim_sizes=n=2"}, .initializers = {{"offset", offset}, {"absent", offset}}});
  *offset.data<float>() = 0;
  CHECK(*session.Run(InputsOutOfRange(), {.skipped_outputs = {1, 0}})[1].data<float>() == 21);
  CHECK(session.output(1).description == std::string("float32[2]"));
  CHECK(session.declared_outputs()[1]->type->dims[0] == MORTISE_UNKNOWN);
  CHECK(session.declared_outputs()[1]->dim_names[0] == std::string("m"));
  CHECK(session.metadata().graph_name == std::string("branches"));
  CHECK(session.metadata().keys[0] == nullptr);
  CHECK_THROWS_WITH(Session::FromMemory(Host(), ModelBytes(kTwoBranches), {.key_values = {"dim_sizes=n=two"}}),
                    Catch::Matchers::ContainsSubstring("wanted NAME=SIZE"));
}
