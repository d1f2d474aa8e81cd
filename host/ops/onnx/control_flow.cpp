// Control flow, sequences and optionals.
#include "ops/domains.hpp"

namespace mortise::host {

OpDefs ControlFlowOps() {
  return {
      Def("If").RunsOnHost(HostOp::kIf),
      Def("Loop").RunsOnHost(HostOp::kLoop),
      Def("Scan").RunsOnHost(HostOp::kScan),
      Def("Optional").RunsOnHost(HostOp::kPassOn),
      Def("OptionalGetElement").RunsOnHost(HostOp::kPassOn),
      Def("OptionalHasElement").RunsOnHost(HostOp::kHasElement),
      Def("SequenceAt").RunsOnHost(HostOp::kSequenceAt),
      Def("SequenceConstruct").RunsOnHost(HostOp::kSequenceConstruct),
      Def("SequenceEmpty").RunsOnHost(HostOp::kSequenceConstruct),
      Def("SequenceErase").RunsOnHost(HostOp::kSequenceErase),
      Def("SequenceInsert").RunsOnHost(HostOp::kSequenceInsert),
      Def("SequenceLength").RunsOnHost(HostOp::kSequenceLength),
  };
}

}  // namespace mortise::host
