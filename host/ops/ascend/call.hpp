// An Ascend operator as its decomposition sees it.
#pragma once

#include <string_view>
#include <vector>

#include "ops/ascend/entry.hpp"
#include "ops/ascend/sizes.hpp"

namespace mortise::host::ascend {

enum class Precision {
  kAsDeclared,  // For a single step, which rounds once.
  kWide,        // 32 bits at least, so that several steps round only at the end.
  kReal,        // The same, and float64 in place of integers, for which ONNX lacks the operator.
};

// The entry has been checked against its prototype, so the required operands and all attributes are there.
struct Call {
  const SingleOpBuildParam& entry;
  Body& body;
  Wires inputs;

  Wire Input(size_t index) const { return index < inputs.size() ? inputs[index] : Wire(); }
  // By its name in the prototype. Absent if it is left out, or if this operator has no such port.
  Wire Port(std::string_view name) const;

  // The first `count` inputs in one type, which holds each of them and the first output.
  Wires Promoted(size_t count, Precision precision) const;
  Wires Promoted(Wires operands, Precision precision) const;
  Wire Number(Precision precision) const { return Promoted(1, precision)[0]; }

  // An input, or the attribute that stands for it in the variant whose name ends in D.
  Sizes InputOrAttr(size_t index, std::string_view attribute) const;

  int64_t Int(std::string_view attribute) const { return Attr(attribute).ints[0]; }
  // Throws unless it is in the range.
  int64_t Int(std::string_view attribute, int64_t lowest, int64_t highest) const;
  bool Flag(std::string_view attribute) const { return Int(attribute) != 0; }
  float Float(std::string_view attribute) const { return Attr(attribute).floats[0]; }
  const Shape& Ints(std::string_view attribute) const { return Attr(attribute).ints; }
  // Throws unless it has so many entries, of `lowest` or more.
  const Shape& Ints(std::string_view attribute, size_t count, int64_t lowest) const;
  int32_t Format(std::string_view attribute) const;
  // The attribute's value among `choices`, whatever its case.
  std::string_view Choice(std::string_view attribute, const std::vector<std::string_view>& choices) const;
  const SingleOpAttr& Attr(std::string_view attribute) const { return *entry.FindAttr(attribute); }

  // These throw kUnsupported for a form that only a store can run. The names have spaces between them.
  void ExpectDefaults(std::string_view attributes) const;
  void ExpectAbsent(std::string_view ports) const;
  void ExpectNoOffsets() const;
};

// Returns a value for each output, which is then cast to the declared type.
using Decomposition = Wires(const Call& call);

}  // namespace mortise::host::ascend
