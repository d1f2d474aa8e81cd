// host_cpu: what needs no launch, or never leaves the host.
#include "kernels.hpp"
#include "mortise/plugin.hpp"

namespace mortise::host_cpu {
namespace {

constexpr int kCost = 20;

Status AnyType(Node /*node*/) { return Ok(); }

std::vector<Op> Ops() {
  return {
      Op("ConcatFromSequence", AnyType, ConcatFromSequence).Attributes({"axis", "new_axis"}),
      Op("Flatten", AnyType, CopyReshaped).Attributes({"axis"}).Plan(PlanView).AnyLengths(),
      Op("Identity", AnyType, CopyValue).Plan(PlanIdentity).AnyLengths(),
      Op("Optional", AnyType, CopyValue),
      Op("OptionalGetElement", AnyType, OptionalGetElement),
      Op("OptionalHasElement", AnyType, OptionalHasElement),
      Op("Reshape", AnyType, CopyReshaped).Versions(5).Attributes({"allowzero"}).Plan(PlanView).AnyLengths(),
      Op("SequenceAt", AnyType, SequenceAt),
      Op("SequenceConstruct", AnyType, SequenceConstruct),
      Op("SequenceEmpty", AnyType, SequenceConstruct).Attributes({"dtype"}),
      Op("SequenceErase", AnyType, SequenceErase),
      Op("SequenceInsert", AnyType, SequenceInsert),
      Op("SequenceLength", AnyType, SequenceLength),
      Op("Shape", AnyType, ShapeOf).Attributes({"start", "end"}).Plan(PlanShapeOnly).AnyLengths(),
      Op("Size", AnyType, SizeOf).Plan(PlanShapeOnly).AnyLengths(),
      Op("SplitToSequence", AnyType, SplitToSequence).Attributes({"axis", "keepdims"}),
      Op("Squeeze", AnyType, CopyReshaped).Attributes({"axes"}).Plan(PlanView).AnyLengths(),
      Op("Unsqueeze", AnyType, CopyReshaped).Attributes({"axes"}).Plan(PlanView).AnyLengths(),
  };
}

class HostCpuStore final : public KernelStore {
 public:
  HostCpuStore()
      : KernelStore({.name = "host_cpu",
                     .version = MORTISE_VERSION,
                     .compatibility_key = "1",
                     .is_reference = true,
                     .prefers_float32 = true},
                    Ops(), kCost) {}
};

}  // namespace
}  // namespace mortise::host_cpu

MORTISE_PLUGIN(mortise::host_cpu::HostCpuStore)
