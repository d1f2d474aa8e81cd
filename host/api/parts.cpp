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

std::vector<NodeSupport> SupportOn(const std::shared_ptr<const Registry>& registry, const Settings& settings,
                                   const ModelLoader& load) {
  CheckSettings(*registry, settings);
  const size_t threads = ThreadCountOf(*registry, settings);
  try {
    return FindSupport(load(), *OpenStores(registry, settings, threads, threads), CompileOptionsOf(settings));
  } catch (const StoreLost& lost) {
    if (!settings.is_on("fall_back")) throw;
    registry->log().Warn(lost.what(), "; going on without that store");
    return SupportOn(registry, Without(settings, lost.store), load);
  }
}

}  // namespace

MortiseStatus* MortisePartSupport(const MortiseHost* host, const MortisePart* part,
                                  const MortiseSessionOptions* options,
                                  void (*report)(void* context, const MortiseNodeSupport* node), void* context) {
  return Guarded([&] {
    NotNull(report, "report");
    const Settings settings{ReadSessionOptions(options)};
    const ModelLoader load = LoaderOfPart(part, DataAccess::kMap, options);
    for (const NodeSupport& node : SupportOn(NotNull(host, "host").registry(), settings, load)) {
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
