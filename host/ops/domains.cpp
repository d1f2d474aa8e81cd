#include "ops/domains.hpp"

#include <boost/unordered/unordered_node_map.hpp>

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

using DefinitionsByName = boost::unordered_node_map<std::pair<std::string_view, std::string_view>, OpDef>;

DefinitionsByName CollectDefinitions() {
  DefinitionsByName all;
  for (const Family& family : kFamilies) {
    for (OpDef& def : family.list()) all.try_emplace({family.domain, def.type}, std::move(def));
  }
  return all;
}

}  // namespace

const OpDef* FindOpDef(std::string_view domain, std::string_view type) {
  static const DefinitionsByName all = CollectDefinitions();
  const auto found = all.find({domain, type});
  return found != all.end() ? &found->second : nullptr;
}

}  // namespace mortise::host
