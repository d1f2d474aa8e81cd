// The kernel store "@NAME@". It takes float32 Relu, and other stores run the rest of a model.
#include <mortise/plugin.hpp>

namespace {

using namespace mortise;

// Asked for each node. Its types are known, but its shapes may not be yet. Say no with Refuse("the reason").
Status CheckRelu(Node node) { return CheckTypes(node, {DataType::kFloat32}); }

// Several threads may be in here at once, so it keeps no state.
void Relu(const KernelContext& context) {
  const Span<const float> x = context.Input(0).elements<float>();
  const Span<float> y = context.Output(0).mutable_elements<float>();
  // Testing "below zero" lets NaN pass through.
  for (size_t i = 0; i < x.size(); ++i) y[i] = x[i] < 0.0F ? 0.0F : x[i];
}

// One row for each operator. A row costs 0 unless it says otherwise, so it is asked before the stores that ship.
std::vector<Op> Ops() { return {Op("Relu", CheckRelu, Relu)}; }

class Store final : public KernelStore {
 public:
  Store() : KernelStore({"@NAME@", "1.0"}, Ops()) {}
};

}  // namespace

MORTISE_PLUGIN(Store)
