// Maps, and inputs with defaults.
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "models.hpp"
#include "mortise/bytes.hpp"
#include "mortise/mortise.hpp"

using namespace mortise;

TEST_CASE("A map goes in, and a sequence of maps comes out") {
  const Session session = Session::FromMemory(Host(), ModelBytes(R"(
    g (map(int64, float) x) => (seq(map(string, float)) y) {
      row = ai.onnx.ml.DictVectorizer<int64_vocabulary = [5, 3]>(x)
      y = ai.onnx.ml.ZipMap<classlabels_strings = ["five", "three"]>(row)
    })"));
  CHECK(std::string(session.output(0).description) == "sequence of map(string,float32)");

  const std::array<int64_t, 1> keys{3};
  const std::array<float, 1> values{0.5F};
  const auto run = [&](size_t size) {
    const std::string map = PackMaps({{size, AsBytes<const int64_t>(keys), AsBytes<const float>(values)}});
    return session.Run({Tensor::Borrow(DataType::kMapInt64Float32, {}, map.data(), map.size())})[0];
  };
  const Tensor result = run(1);
  REQUIRE(result.type() == DataType::kMapStringFloat32);
  const std::vector<MapItem> maps = UnpackMaps(result.bytes(), result.size());
  REQUIRE(maps.size() == 1);
  CHECK(UnpackStrings(maps[0].keys, maps[0].size) == std::vector<std::string_view>{"five", "three"});
  CHECK((maps[0].values == AsBytes<float>(std::array{0.0F, 0.5F})));

  CHECK_THROWS_WITH(run(2), Catch::Matchers::ContainsSubstring("int64[2] needs 16"));
}

TEST_CASE("A second session feeds an input that has a default") {
  const Session plain =
      Session::FromMemory(Host(), ModelBytes("g (float t = {2.0}, float x) => (float y) { y = Mul(x, t) }"));
  REQUIRE(plain.default_inputs().size() == 1);
  const Session feeding = plain.Feeding({plain.default_inputs()[0]->name});
  CHECK(plain.input_count() == 1);
  CHECK(feeding.FindInput("t") == 1);
  CHECK(feeding.input(1).has_default != 0);

  const float three = 3;
  const Tensor x = Tensor::Borrow(DataType::kFloat32, {}, &three, sizeof three);
  CHECK(*plain.Run({x})[0].data<float>() == 6);
  CHECK(*feeding.Run({x, x})[0].data<float>() == 9);
  CHECK(*feeding.Run({x, Tensor()})[0].data<float>() == 6);
  CHECK_THROWS_WITH(plain.Feeding({"x"}), "the model has no input 'x' with a default");
}
