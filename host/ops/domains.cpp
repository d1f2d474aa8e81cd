#include "ops/domains.hpp"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_node_map.hpp>
#include <mutex>

namespace mortise::host {
namespace {

struct Family {
  std::string_view domain;
  OpDefs (*list)();
};

constexpr Family kFamilies[] = {
    {"", ControlFlowOps},
    {"", ElementwiseOps},
    {"", GeneratorOps},
    {"", IndexingOps},
    {"", MovementOps},
    {"", NormalizationOps},
    {"", ProductOps},
    {"", ReductionOps},
    {"", SignalAndTextOps},
    {"", UnofficialOps},
    {"", WindowOps},
    {"com.microsoft", MicrosoftActivationOps},
    {"com.microsoft", MicrosoftAttentionOps},
    {"com.microsoft", MicrosoftBlockQuantizedOps},
    {"com.microsoft", MicrosoftFusedOps},
    {"com.microsoft", MicrosoftMlOps},
    {"com.microsoft", MicrosoftNormalizationOps},
    {"com.microsoft", MicrosoftQuantizedOps},
    {"ai.onnx.ml", MlModelOps},
    {"ai.onnx.ml", PreprocessingOps},
    {kAscendDomain, AscendOps},
};

struct DomainDefinitions {
  std::once_flag is_made;
  boost::unordered_node_map<std::string_view, OpDef> by_type;
};

}  // namespace

// Each domain is defined when a model first uses it, so that other models start no later for it.
const OpDef* FindOpDef(std::string_view domain, std::string_view type) {
  // By the position of the domain's first family.
  static std::array<DomainDefinitions, std::size(kFamilies)> made;
  const auto* first = std::ranges::find(kFamilies, domain, &Family::domain);
  if (first == std::end(kFamilies)) return nullptr;
  DomainDefinitions& definitions = made[first - kFamilies];
  std::call_once(definitions.is_made, [&] {
    for (const Family& family : kFamilies) {
      if (family.domain != domain) continue;
      for (OpDef& def : family.list()) definitions.by_type.try_emplace(def.type, std::move(def));
    }
  });
  const auto found = definitions.by_type.find(type);
  return found != definitions.by_type.end() ? &found->second : nullptr;
}

}  // namespace mortise::host
