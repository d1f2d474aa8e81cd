// Every proper prefix of a file, in one process whose memory is capped.
#include <onnx/defs/parser.h>
#include <sys/resource.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "mortise/diagnostics.hpp"

using namespace mortise;
namespace fs = std::filesystem;

namespace {

// Its weights are large enough for a section of their own in a .mtm.
constexpr const char* kModel = R"(
  <ir_version: 10, opset_import: ["": 21]>
  g (float[2, 9] x) => (float[2, 9] y) <int64[2] square = {9, 9}> {
    w = ConstantOfShape<value = float[1] {0.5}>(square)
    t = MatMul(x, w)
    y = Relu(t)
  })";

class CutFiles {
 public:
  CutFiles() {
    // A sanitizer reserves terabytes of addresses.
    constexpr rlimit kCap{rlim_t{2} << 30, rlim_t{2} << 30};
    if (std::getenv("ASAN_OPTIONS") == nullptr) REQUIRE(setrlimit(RLIMIT_AS, &kCap) == 0);
    REQUIRE(mkdtemp(folder_.data()) != nullptr);
    ONNX_NAMESPACE::ModelProto model;
    REQUIRE(ONNX_NAMESPACE::OnnxParser::Parse(model, kModel).IsOK());
    std::ofstream(PathOf("model.onnx"), std::ios::binary) << model.SerializeAsString();
  }
  CutFiles(const CutFiles&) = delete;
  CutFiles& operator=(const CutFiles&) = delete;
  ~CutFiles() { fs::remove_all(folder_); }

  std::string PathOf(const char* name) const { return fs::path(folder_) / name; }

  template <class Open>
  static void CheckEveryCut(const std::string& path, const Open& open) {
    REQUIRE_NOTHROW(open(path));
    for (size_t size = fs::file_size(path); size-- > 0;) {
      CAPTURE(size);
      fs::resize_file(path, size);
      try {
        open(path);
        FAIL("it was accepted");
      } catch (const Error& error) {
        REQUIRE_THAT(error.what(), Catch::Matchers::StartsWith(path + ": "));
        REQUIRE(error.code() == Code::kInvalidArgument);
      }
    }
  }

  const Host host{{.threads = 1}};

 private:
  std::string folder_ = fs::temp_directory_path() / "mortise-cuts-XXXXXX";
};

}  // namespace

TEST_CASE_METHOD(CutFiles, "Every truncation of an ONNX model is refused") {
  CheckEveryCut(PathOf("model.onnx"), [&](const std::string& path) { const Session session(host, path); });
}

TEST_CASE_METHOD(CutFiles, "Every truncation of a compiled model is refused") {
  Compile(host, PathOf("model.onnx"), PathOf("model.mtm"));
  CheckEveryCut(PathOf("model.mtm"), [&](const std::string& path) { const Session session(host, path); });
}

TEST_CASE_METHOD(CutFiles, "Every truncation of a .npy file is refused") {
  Session(host, PathOf("model.onnx")).RandomInputs()[0].Save(PathOf("x.npy"));
  CheckEveryCut(PathOf("x.npy"), [](const std::string& path) { Tensor::Load(path); });
}

TEST_CASE_METHOD(CutFiles, "Every truncation of a dump file is refused") {
  const std::string config = StrCat(R"({"dump": {"dump_mode": "all", "dump_path": ")", PathOf("dumps"), R"("}})");
  const Session session(host, PathOf("model.onnx"), {.dump_json = config});
  session.Run(session.RandomInputs());
  size_t files = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(PathOf("dumps"))) {
    if (!entry.is_regular_file()) continue;
    CheckEveryCut(entry.path(), [&](const std::string& path) { const Dump dump(host, path); });
    ++files;
  }
  CHECK(files > 0);
}
