// States and tensors in a store's memory, through the C++ layer. tests/python tries them at length.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <optional>

#include "models.hpp"
#include "mortise/model_desc.hpp"

using namespace mortise;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr const char* kSumming =
    "g (float[1] x, float[1] sum) => (float[1] y, float[1] next) { next = Add(sum, x) y = Neg(next) }";

Tensor Holding(float number) {
  Tensor tensor(DataType::kFloat32, {1});
  *tensor.data<float>() = number;
  return tensor;
}

float NumberIn(const Tensor& tensor) { return *tensor.ToHost().data<float>(); }

// Its log has memory of its own, so that a sanitizer sees a message that comes too late.
Host HostWithDevice() {
  return Host({.plugin_directories = {TEST_PLUGINS "/counting"},
               .log = [count = std::make_shared<int>()](auto&&...) { ++*count; },
               .log_level = MORTISE_LOG_INFO});
}

}  // namespace

TEST_CASE("A session carries its own state, and any number of others") {
  const Session session =
      Session::FromMemory(HostWithDevice(), ModelBytes(kSumming), {.key_values = {"state=sum=next"}});
  REQUIRE((session.input_count() == 1 && session.output_count() == 1 && session.state_inputs().size() == 1));
  CHECK(std::string(ModelDesc(session).state_inputs()[0]->name) == "sum");

  const State other = session.NewState();
  other.Set("sum", Holding(10));
  CHECK(NumberIn(session.Run({Holding(1)})[0]) == -1);
  CHECK(NumberIn(session.Run({Holding(2)}, {.state = other})[0]) == -12);
  CHECK(NumberIn(session.Run({Holding(3)}, {.state = session.state()})[0]) == -4);
  session.state().Reset();
  CHECK(NumberIn(session.Run({Holding(5)})[0]) == -5);
  CHECK(NumberIn(other.Get("sum")) == 12);
  CHECK(!other.is_lost());
  CHECK_THROWS_WITH(other.Get("next"), ContainsSubstring("no input 'next'; it has sum"));
}

TEST_CASE("States and tensors on a device outlive their session and their host") {
  State state;
  std::vector<Tensor> tensors;
  {
    const Session session =
        Session::FromMemory(HostWithDevice(), ModelBytes(kSumming), {.key_values = {"state=sum=next"}});
    const Tensor x = session.Allocate(DataType::kFloat32, {1}, "counting");
    Holding(3).CopyTo(x);
    CHECK_THROWS_WITH(session.Run({x}, {.output_places = {"host", "host"}}), "2 places are given for 1 outputs");
    tensors = {x, session.Run({x}, {.output_places = {"counting"}})[0]};
    state = session.state();
  }
  CHECK(NumberIn(state.Get("sum")) == 3);
  state = {};
  CHECK(tensors[1].place() == "counting");
  CHECK(NumberIn(tensors[0]) == 3);
  CHECK(NumberIn(tensors[1]) == -3);
  CHECK_THROWS_WITH(tensors[1].bytes(), ContainsSubstring("cannot address memory in 'counting'"));
}
