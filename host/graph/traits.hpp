// What passes need to know about an operator. They ask for a trait, and ops/ says which operators have it.
#pragma once

#include <cstdint>

namespace mortise::host {

enum class Trait : uint8_t {
  kView,            // Its output is the bytes of its first input, under another shape.
  kReadsOnlyShape,  // It does not look at the elements of its input.
  kMovesElements,   // Every element of its outputs is exactly one of its inputs', so no width loses anything.
  kCast,            // It converts each element to the type of its output.
  kConstant,        // Its one attribute is its output.
  kRandom,          // Equal inputs may give different outputs.
  // It is defined by the bits or the rounding of a float16 or bfloat16 operand, so float32 cannot stand in for that.
  kDependsOnWidth,
  // The standard's body for it overflows or loses digits, and so serves only if no store takes the whole operator.
  kUnsoundBody,
  kAlwaysDecomposed,      // No store is offered it whole.
  kFoldedAfterPlacement,  // A store may want its constant inputs as they are.
  kSaturates,             // It levels off for large arguments, where kernels are exact only in absolute terms.
  kQuantizes,             // It rounds to whole steps, so right results may differ by one step.
};

// The operators that the host can run itself, since they arrange values and compute nothing.
enum class HostOp : uint8_t {
  kNone,
  // Control flow, which no store can receive.
  kIf,
  kLoop,
  kScan,
  // The host runs these on sequences, which it holds as lists, unless a vendor's store takes them.
  kPassOn,  // Identity, and wrapping or unwrapping an optional.
  kHasElement,
  kSequenceConstruct,
  kSequenceLength,
  kSequenceAt,
  kSequenceInsert,
  kSequenceErase,
};

struct Traits {
  uint32_t bits = 0;
  HostOp host_op = HostOp::kNone;

  void Add(Trait trait) { bits |= 1U << static_cast<unsigned>(trait); }
  bool Has(Trait trait) const { return (bits >> static_cast<unsigned>(trait) & 1) != 0; }
  bool is_control_flow() const {
    return host_op == HostOp::kIf || host_op == HostOp::kLoop || host_op == HostOp::kScan;
  }
};

}  // namespace mortise::host
