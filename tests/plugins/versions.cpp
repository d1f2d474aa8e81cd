// Two stores that accept any node of a few operators, for tests of placement. They differ in the versions that they
// list.
#include "mortise/plugin.hpp"

namespace {

using namespace mortise;

std::vector<Op> Ops(int last_version) {
  const auto accept = [](Node /*node*/) { return Ok(); };
  const Kernel never = [](const KernelContext& /*context*/) { Fail("this store only takes nodes"); };
  std::vector<Op> ops;
  for (const char* type : {"GatherND", "Gemm", "Mod", "ScatterElements", "ScatterND"}) {
    ops.push_back(Op(type, accept, never).Versions(1, last_version).AllAttributes());
  }
  return ops;
}

struct OpenEnded final : KernelStore {
  OpenEnded() : KernelStore({"open_ended"}, Ops(kAnyVersion), 0) {}
};

struct Bounded final : KernelStore {
  Bounded() : KernelStore({"bounded"}, Ops(29), 1) {}
};

}  // namespace

MORTISE_PLUGIN(OpenEnded, Bounded)
