#include "mortise/parts.h"

#include "api/handles.hpp"
#include "api/open.hpp"
#include "compiler/support.hpp"
#include "frontend/onnx_file.hpp"

using namespace mortise::host;

namespace {

ModelLoader LoaderOfPart(const MortisePart* plain, DataAccess access, const MortiseSessionOptions* options) {
  const MortisePart part = ReadStruct(plain, "part");
  return OpenOnnxBytes({&NotNull(static_cast<const char*>(part.model), "model"), part.model_size},
                       TextOf(part.data_path), access, ReadOnnxEdits(options));
}

}  // namespace

MortiseStatus* MortisePartSupport(const MortiseHost* host, const MortisePart* part,
                                  const MortiseSessionOptions* options,
                                  void (*report)(void* context, const MortiseNodeSupport* node), void* context) {
  return Guarded([&] {
    NotNull(report, "report");
    const auto registry = NotNull(host, "host").registry();
    const Settings settings{ReadSessionOptions(options)};
    CheckSettings(*registry, settings);
    Model model = LoaderOfPart(part, DataAccess::kMap, options)();
    const size_t threads = settings.count("threads") > 0 ? settings.count("threads") : registry->thread_count();
    const auto stores = OpenStores(registry, settings, threads, threads);
    for (const NodeSupport& node : FindSupport(std::move(model), *stores, CompileOptionsOf(settings))) {
      const std::string refusals =
          Join(node.refusals, "; ", [](const Refusal& each) { return each.store + ": " + each.reason; });
      const MortiseNodeSupport plain{sizeof plain, node.output.c_str(), node.is_supported ? 1 : 0, node.is_work ? 1 : 0,
                                     refusals.c_str()};
      report(context, &plain);
    }
  });
}

MortiseStatus* MortiseSessionCreateForPart(const MortiseHost* host, const MortisePart* part,
                                           const MortiseSessionOptions* options, MortiseSession** session) {
  return Guarded([&] {
    MortiseSession*& result = NotNull(session, "session");
    result = new MortiseSession(OpenSession(NotNull(host, "host"), LoaderOfPart(part, DataAccess::kCopy, options),
                                            ReadSessionOptions(options)));
  });
}
