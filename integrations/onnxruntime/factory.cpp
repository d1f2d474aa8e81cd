// The library's entry points, and the factory that ONNX Runtime makes providers with.
#include <memory>
#include <span>
#include <sstream>

#include "custom_ops.hpp"
#include "provider.hpp"

namespace mortise::ort {
namespace {

class Factory : public OrtEpFactory {
 public:
  explicit Factory(Release release) : OrtEpFactory{ORT_API_VERSION}, release_(release) {
    GetName = [](const OrtEpFactory* /*self*/) noexcept { return kProviderName; };
    GetVendor = [](const OrtEpFactory* /*self*/) noexcept { return "Mortise"; };
    GetVendorId = [](const OrtEpFactory* /*self*/) noexcept { return uint32_t{0}; };
    GetVersion = [](const OrtEpFactory* /*self*/) noexcept { return MortiseVersion(); };
    GetSupportedDevices = AttachToCpu;
    CreateEp = CreateProvider;
    ReleaseEp = [](OrtEpFactory* /*self*/, OrtEp* provider) noexcept { delete static_cast<Provider*>(provider); };
    // Tensors cross in host memory, so ONNX Runtime needs no allocator, copy or stream of ours.
    CreateAllocator = MakeNone<const OrtMemoryInfo*, const OrtKeyValuePairs*, OrtAllocator**>;
    ReleaseAllocator = [](OrtEpFactory* /*self*/, OrtAllocator* /*allocator*/) noexcept {};
    CreateDataTransfer = MakeNone<OrtDataTransferImpl**>;
    CreateSyncStreamForDevice = MakeNone<const OrtMemoryDevice*, const OrtKeyValuePairs*, OrtSyncStreamImpl**>;
    IsStreamAware = [](const OrtEpFactory* /*self*/) noexcept { return false; };
  }

 private:
  // The last argument is the result.
  template <class... Arguments>
  static OrtStatus* MakeNone(OrtEpFactory* /*self*/, Arguments... arguments) noexcept {
    *std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...)) = nullptr;
    return nullptr;
  }

  // Stores find their own devices, many of which ONNX Runtime's discovery would miss. Every machine has a CPU.
  static OrtStatus* AttachToCpu(OrtEpFactory* self, const OrtHardwareDevice* const* devices, size_t device_count,
                                OrtEpDevice** chosen, size_t /*most*/, size_t* chosen_count) noexcept {
    *chosen_count = 0;
    for (const OrtHardwareDevice* device : std::span(devices, device_count)) {
      if (Ort::GetApi().HardwareDevice_Type(device) != OrtHardwareDeviceType_CPU) continue;
      OrtStatus* status = Ort::GetEpApi().CreateEpDevice(self, device, nullptr, nullptr, chosen);
      *chosen_count = status == nullptr ? 1 : 0;
      return status;
    }
    return nullptr;
  }

  static OrtStatus* CreateProvider(OrtEpFactory* self, const OrtHardwareDevice* const* /*devices*/,
                                   const OrtKeyValuePairs* const* /*metadata*/, size_t /*device_count*/,
                                   const OrtSessionOptions* options, const OrtLogger* logger,
                                   OrtEp** provider) noexcept {
    return Guarded([&] {
      const Release release = static_cast<Factory*>(self)->release_;
      *provider = std::make_unique<Provider>(*options, ReadProviderOptions(*options), *logger, release).release();
    });
  }

  Release release_;
};

Release ReleaseOf(const OrtApiBase& base) {
  Release release{};
  std::istringstream text(base.GetVersionString());
  for (int& number : release) (text >> number).ignore();
  return release;
}

// ONNX Runtime has no API for a release later than its own.
template <class Body>
OrtStatus* WithApi(const OrtApiBase& base, const Body& body) {
  const OrtApi* api = base.GetApi(ORT_API_VERSION);
  if (api == nullptr) {
    const std::string why =
        StrCat(kProviderName, " needs ONNX Runtime 1.", ORT_API_VERSION, " or later, not ", base.GetVersionString());
    return base.GetApi(1)->CreateStatus(ORT_FAIL, why.c_str());
  }
  Ort::InitApi(api);
  return Guarded(body);
}

}  // namespace
}  // namespace mortise::ort

extern "C" MORTISE_EXPORT OrtStatus* CreateEpFactories(const char* /*registered_name*/, const OrtApiBase* base,
                                                       const OrtLogger* /*logger*/, OrtEpFactory** factories,
                                                       size_t /*most*/, size_t* count) {
  return mortise::ort::WithApi(*base, [&] {
    factories[0] = new mortise::ort::Factory(mortise::ort::ReleaseOf(*base));
    *count = 1;
  });
}

extern "C" MORTISE_EXPORT OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
  return mortise::ort::WithApi(*base, [&] { mortise::ort::DeclareCustomOps(*options); });
}

extern "C" MORTISE_EXPORT OrtStatus* ReleaseEpFactory(OrtEpFactory* factory) {
  delete static_cast<mortise::ort::Factory*>(factory);
  return nullptr;
}
