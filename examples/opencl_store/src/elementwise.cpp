#include <limits>

#include "work.hpp"

namespace opencl_store {

Work UnaryWork(UnaryOp op, Node node) {
  return {KernelId::kUnary, UnaryArguments{op, node.FloatAttr("alpha", 0), node.FloatAttr("beta", 0)}};
}

Work BinaryWork(BinaryOp op, Node node) {
  const mortise::Broadcast<2> walk(node.Output(0).dims(), {node.Input(0).dims(), node.Input(1).dims()});
  return {KernelId::kBinary, BinaryArguments{op, ToArguments(walk)}};
}

// The bounds were attributes until version 11.
Work ClipWork(Node node) {
  for (const Value bound : {node.Input(1), node.Input(2)}) {
    if (bound) Require(bound.size() == 1, "a bound has shape ", bound.dims(), "; wanted a scalar");
  }
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  return {KernelId::kClip, ClipArguments{node.FloatAttr("min", -kInfinity), node.FloatAttr("max", kInfinity)}};
}

}  // namespace opencl_store
