#include "tools/dump/dump_file.hpp"

#include <boost/algorithm/hex.hpp>
#include <catch2/catch_test_macros.hpp>

#include "mortise/bytes.hpp"
#include "mortise/float16.hpp"

using namespace mortise;
using namespace mortise::host;

namespace {

// The operator "c", with 0 to 5 as an int32 input and their halves as a float16 output.
const std::string kFile =
    boost::algorithm::unhex(std::string("3900000000000000"
                                        "0a03322e30108080f9c0c1c482031a12080210021a040a020203300c3a040a020203"
                                        "2212080710021a040a020203281832040a020203320163"
                                        "000000000100000002000000030000000400000005000000"
                                        "00000038003c003e00400041"));
constexpr uint64_t kTime = 1'700'000'000'000'000;
const std::array<int32_t, 6> kInput{0, 1, 2, 3, 4, 5};
const std::array kOutput{Float16(0.0F), Float16(0.5F), Float16(1.0F), Float16(1.5F), Float16(2.0F), Float16(2.5F)};

}  // namespace

TEST_CASE("The 101-byte dump is read exactly") {
  REQUIRE(kFile.size() == 101);
  const DumpFile dump = ParseDump(kFile);
  CHECK(dump.op_name == "c");
  CHECK(dump.microseconds == kTime);
  REQUIRE((dump.inputs.size() == 1 && dump.outputs.size() == 1));
  CHECK(FromDumpType(dump.inputs[0].data_type) == DataType::kInt32);
  CHECK(FromDumpType(dump.outputs[0].data_type) == DataType::kFloat16);
  CHECK(dump.outputs[0].shape == Shape{2, 3});
  CHECK(dump.inputs[0].bytes == AsBytes<const int32_t>(kInput));
  CHECK(dump.outputs[0].bytes == AsBytes<const Float16>(kOutput));
}

TEST_CASE("The 101-byte dump is written exactly") {
  const DumpTensor input{
      ToDumpType(DataType::kInt32), MORTISE_FORMAT_ND, {2, 3}, Shape{2, 3}, AsBytes<const int32_t>(kInput)};
  const DumpTensor output{
      ToDumpType(DataType::kFloat16), MORTISE_FORMAT_ND, {2, 3}, Shape{2, 3}, AsBytes<const Float16>(kOutput)};
  CHECK(StrCat(FormatDumpHeader({"c", kTime, {input}, {output}}), input.bytes, output.bytes) == kFile);
}
