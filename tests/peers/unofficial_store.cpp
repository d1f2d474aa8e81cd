// A store that lists operators of the default domain at opsets where ONNX does not define them. It copies its first
// input, and that wrong answer tells a test who computed it.
#include <algorithm>

#include "mortise/plugin.hpp"

namespace mortise {
namespace {

void CopyFirstInput(const KernelContext& context) {
  const Value x = context.Input(0);
  std::ranges::copy(x.elements<float>(), context.Output(0, x.dims()).mutable_data<float>());
}

std::vector<Op> Ops() {
  const auto op = [](const char* type, int first_opset, int last_opset) -> Op {
    return Op(type, CheckFloat32, CopyFirstInput).Versions(first_opset, last_opset).AllAttributes();
  };
  return {op("LayerNormalization", 11, 16), op("Scale", 8, kAnyVersion), op("SimplifiedLayerNormalization", 11, 16)};
}

class UnofficialStore final : public KernelStore {
 public:
  UnofficialStore() : KernelStore({.name = "unofficial", .version = "1", .compatibility_key = "1"}, Ops()) {}
};

}  // namespace
}  // namespace mortise

MORTISE_PLUGIN(mortise::UnofficialStore)
