// The kernel store "@NAME@", for the operator in op.json. What is left to write is marked TODO.
#include <complex>
#include <mortise/plugin.hpp>

namespace {

using namespace mortise;

// kUndefined stands for what is left out. A refusal may be thrown as well as returned.
void Expect(const char* what, Value value, DataType wanted) {
  const DataType found = value ? value.type() : DataType::kUndefined;
  if (found != wanted) ThrowIfFailed(Refuse(what, " is ", found, "; only ", wanted, " is implemented"));
}

// Asked for each node. Its types are known, but its shapes may not be yet. Refuse what the loop cannot do.
Status Check(Node node) {
  // @CHECKS@
  return Ok();
}

// The shape rule. An output that it leaves unset has the shape that the file declares.
void Infer(Node node, [[maybe_unused]] const OutputTypes& outputs) {
  ThrowIfFailed(Check(node));
  // @SHAPE_RULE@
}

// Operands are dense and row-major. Several threads may be in here at once, so it keeps no state.
void Compute(const KernelContext& context) {
  // @VARIABLES@

  // TODO: replace the next line with the loop.
  Fail("the loop is not written yet; see TODO in store.cpp");
}

// A node with an attribute that is not listed here is refused.
std::vector<Op> Ops() {
  Op op("@OP@", Check, Compute);
  // @ATTRIBUTES@
  return {op.Domain("ascend").Infer(Infer)};
}

class Store final : public KernelStore {
 public:
  Store() : KernelStore({"@NAME@", "1.0"}, Ops()) {}
};

}  // namespace

MORTISE_PLUGIN(Store)
