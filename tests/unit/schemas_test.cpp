#include "ops/onnx/schemas.hpp"

#include <catch2/catch_test_macros.hpp>

using namespace mortise::host;

TEST_CASE("Schemas that are built on demand are those of libonnx's registry") {
  for (const auto& newest : ONNX_NAMESPACE::OpSchemaRegistry::get_all_schemas()) {
    for (int opset = 0; opset <= newest.since_version() + 1; ++opset) {
      CAPTURE(newest.domain(), newest.Name(), opset);
      const auto* wanted = ONNX_NAMESPACE::OpSchemaRegistry::Schema(newest.Name(), opset, newest.domain());
      const auto* found = FindOnnxSchema(newest.domain(), newest.Name(), opset);
      REQUIRE((found == nullptr) == (wanted == nullptr));
      if (wanted == nullptr) continue;
      REQUIRE(found->since_version() == wanted->since_version());
      REQUIRE(found->max_input() == wanted->max_input());
    }
  }
  CHECK(FindOnnxSchema("ai.onnx.ml", "Relu") == nullptr);
  CHECK(FindOnnxSchema("", "NoSuchOperator") == nullptr);
}
