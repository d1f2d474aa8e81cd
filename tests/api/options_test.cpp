#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <set>

#include "models.hpp"
#include "mortise/mortise.hpp"

using namespace mortise;
using Catch::Matchers::ContainsSubstring;

namespace {

Session OpenWith(const SessionOptions& options) {
  return Session::FromMemory(Host(), ModelBytes("g (float[n] x) => (float[n] y) { y = Neg(x) }"), options);
}

}  // namespace

TEST_CASE("A key and a value do what the field does, and are applied after it") {
  const Session session =
      OpenWith({.input_shapes = "x:2", .key_values = {"exclude=aicore", "input_shapes=x:3", "profile=1"}});
  CHECK(session.input(0).description == std::string("float32[3]"));
  CHECK(session.ExplainJson() == OpenWith({.exclude = {"aicore"}, .input_shapes = "x:3"}).ExplainJson());
  CHECK_NOTHROW(session.ProfileJson());
}

TEST_CASE("Each key of a list adds a name") {
  CHECK_THROWS_WITH(OpenWith({.exclude = {"aicore"}, .key_values = {"exclude=aicpu"}}),
                    ContainsSubstring("no store supports"));
}

TEST_CASE("A key or a value that is wrong is named") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"optimise=false", "no option 'optimise'; the nearest is 'optimize'"},
      {"optimize", "not written as KEY=VALUE"},
      {"optimize=no", "'optimize' is 'no'; wanted true or false"},
      {"optimize=", "wanted true or false"},
      {"threads=-1", "'threads' is '-1'; wanted a whole number"},
      {"threads=2x", "wanted a whole number"},
      {"threads=99999999999999999999", "wanted a whole number"},
      {"precision=fp8", "wanted fp32, bf16 or fp16"},
  }));
  CHECK_THROWS_WITH(OpenWith({.key_values = {text}}), ContainsSubstring(message));
}

TEST_CASE("Every option is described once, and takes the default that it states") {
  std::set<std::string> keys;
  for (size_t i = 0; const MortiseOptionInfo* option = MortiseSessionOptionInfo(i); ++i) {
    CHECK(keys.insert(option->key).second);
    CHECK(*option->help != '\0');
    if (option->heading != nullptr) CHECK((option->value_name == nullptr) == (option->type == MORTISE_OPTION_SWITCH));
    if (*option->default_value != '\0')
      CHECK_NOTHROW(OpenWith({.key_values = {StrCat(option->key, "=", option->default_value)}}));
  }
  CHECK(keys.contains("map_file"));
}

TEST_CASE("A program of release 1.0 has a shorter struct") {
  const char* const wrong[] = {"beyond the struct", nullptr};
  const MortiseSessionOptions options{.struct_size = offsetof(MortiseSessionOptions, key_values), .key_values = wrong};
  const std::string model = ModelBytes("g (float[1] x) => (float[1] y) { y = Neg(x) }");
  MortiseSession* session = nullptr;
  CHECK(MortiseSessionCreateFromMemory(Host().get(), model.data(), model.size(), &options, &session) == nullptr);
  MortiseSessionRelease(session);
}
