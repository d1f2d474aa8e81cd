#include <catch2/catch_test_macros.hpp>

#include "mortise/single_op.hpp"

namespace mortise {
namespace {

using Ranges = std::vector<std::pair<int64_t, int64_t>>;

std::vector<SingleOpBuildParam> ParseEveryKey(std::vector<std::string>* warnings = nullptr) {
  std::vector<SingleOpBuildParam> entries;
  REQUIRE(SingleOpParser::ParseSingleOpList(TEST_FILES "/every_key.json", entries, warnings).ok());
  REQUIRE(entries.size() == 4);
  return entries;
}

TEST_CASE("Files are named by atc's rule, and a marker takes no index") {
  const auto entries = ParseEveryKey();
  CHECK(entries[0].file_stem == "0_Relu_1_2_-1_16_1_2_-2");
  CHECK(entries[1].file_stem == "1_Mixed_1_3_1_-1_3_3_16_28_40_6_2_2_11_2");
  CHECK(entries[2].file_stem == "chosen");
  CHECK(entries[3].file_stem.size() == 128);
  CHECK(!entries[3].file_stem.contains('/'));
  CHECK(entries[0].compile_flag == 0);
  CHECK(entries[2].compile_flag == 1);
}

TEST_CASE("Tensors keep their ranges, origins, groups and constants") {
  std::vector<std::string> warnings;
  const auto entries = ParseEveryKey(&warnings);
  CHECK(entries[0].inputs[0].storage.ranges == Ranges{{2, -1}, {16, 16}});
  CHECK(entries[0].inputs[0].origin.dims == Shape{-1, 16});
  CHECK(!entries[0].outputs[0].storage.dims);

  const std::vector<SingleOpTensor>& inputs = entries[1].inputs;
  CHECK(inputs[0].origin.format == MORTISE_FORMAT_NHWC);
  CHECK(inputs[0].origin.ranges == Ranges{{1, 1}, {3, 3}, {3, 3}, {17, 64}});
  CHECK(inputs[1].data_type == DataType::kUndefined);
  CHECK(inputs[2].name == "part1");
  CHECK(inputs[2].const_value == std::string("\x01\x00\xFE\xFF", 4));
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0].contains("ignoring the unknown key 'remark'"));
}

TEST_CASE("Attributes are as written") {
  const std::vector<SingleOpAttribute> attrs = ParseEveryKey()[1].attrs;
  CHECK(attrs[0].type == "list_list_int");
  CHECK(attrs[0].ints == Shape{1, 2, 3});
  CHECK(attrs[0].row_lengths == Shape{1, 2});
  CHECK(attrs[1].ints == Shape{9});
  CHECK(attrs[2].strings == std::vector<std::string>{"a", "b"});
}

TEST_CASE("A file that cannot be read is a status") {
  std::vector<SingleOpBuildParam> entries;
  const Status status = SingleOpParser::ParseSingleOpList(TEST_FILES "/absent.json", entries);
  CHECK(status.code() == Code::kInvalidArgument);
  CHECK(status.message().contains("absent.json"));
}

}  // namespace
}  // namespace mortise
