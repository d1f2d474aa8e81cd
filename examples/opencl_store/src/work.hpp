// From a node with known shapes to the kernel that computes it. Nothing here calls OpenCL.
#pragma once

#include <string>

#include "arguments.h"
#include "mortise/broadcast.hpp"
#include "mortise/node.hpp"

namespace opencl_store {

using mortise::Dims;
using mortise::Node;
using mortise::Value;

enum class KernelId { kBinary, kClip, kConv, kPart, kPool, kProduct, kUnary };

struct Work {
  template <class Arguments>
  Work(KernelId id, const Arguments& given) : kernel(id), arguments(mortise::AsBytes(mortise::Span(&given, 1))) {}

  KernelId kernel;
  std::string arguments;  // That kernel's struct from arguments.h.
};

// Each throws a refusal if its kernel cannot compute the node. That covers invalid nodes too, since nothing on the
// device would stop a kernel from reading past an operand.
Work UnaryWork(UnaryOp op, Node node);
Work BinaryWork(BinaryOp op, Node node);
Work ClipWork(Node node);
Work ProductWork(Node node);
Work ConvWork(Node node);
Work PoolWork(PoolOp op, Node node);

template <class... Parts>
void Require(bool condition, const Parts&... reason) {
  if (!condition) mortise::ThrowIfFailed(mortise::Refuse(reason...));
}

// Kernels count in 32 bits, which many devices do much faster.
int ToInt(int64_t value, const char* what);
inline int ToInt(size_t value, const char* what) { return ToInt(static_cast<int64_t>(value), what); }

Broadcast ToArguments(const mortise::Broadcast<2>& walk);

}  // namespace opencl_store
