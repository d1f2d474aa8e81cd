// A store whose Neg adds a number that tells its version and its driver's, and whose Abs reads files beside it.
#include <dlfcn.h>

#include <filesystem>
#include <fstream>

#include "mortise/plugin.hpp"

extern "C" int DriverVersion();

namespace {

using namespace mortise;

// The tests write other digits over these, to make as many versions as they like.
const volatile char kBuild[] = "build number 0000";

float ReadNumber(const std::filesystem::path& path) {
  float number = -1;
  std::ifstream(path) >> number;
  return number;
}

std::filesystem::path Origin() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&ReadNumber), &library);
  return std::filesystem::path(library.dli_fname).parent_path();
}

const float kReadWhileLoading =
    ReadNumber(Origin() / "firmware.txt");  // NOLINT(bugprone-throwing-static-initialization)

void Neg(const KernelContext& context) {
  int build = 0;
  for (size_t i = sizeof kBuild - 5; i < sizeof kBuild - 1; ++i) build = 10 * build + (kBuild[i] - '0');
  const auto mark = static_cast<float>(100 * build + 10 * STORE_VERSION + DriverVersion());
  std::ranges::transform(context.Input(0).elements<float>(), context.Output(0).mutable_data<float>(),
                         [&](float x) { return x + mark; });
}

class ServingStore final : public KernelStore {
 public:
  ServingStore()
      : KernelStore({"serving"},
                    {Op("Neg", CheckFloat32, Neg),
                     Op("Abs", CheckFloat32, [this](const KernelContext& context) { FindFiles(context); })}) {}

 private:
  void FindFiles(const KernelContext& context) const {
    const Span<float> found = context.Output(0).mutable_elements<float>();
    found[0] = ReadNumber(plugin_directory() + "/firmware.txt");
    found[1] = ReadNumber(Origin() / "firmware.txt");
    found[2] = kReadWhileLoading;
    found[3] = dlopen("$ORIGIN/extra/libextra.so.2", RTLD_NOW | RTLD_LOCAL) != nullptr ? 1 : 0;
    void* driver = dlopen((plugin_directory() + "/libs/libserving_driver.so.1").c_str(), RTLD_NOW | RTLD_LOCAL);
    found[4] = driver != nullptr && dlsym(driver, "DriverVersion") == reinterpret_cast<void*>(&DriverVersion) ? 1 : 0;
    found[5] = std::filesystem::path(plugin_directory()).lexically_relative(Origin().lexically_normal()) == "." ? 1 : 0;
  }
};

}  // namespace

MORTISE_PLUGIN(ServingStore)
