#include "ops/operands.hpp"

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "ops/importer.hpp"

namespace mortise::host {

Wire OperandAt(const Wires& inputs, size_t index) { return index < inputs.size() ? inputs[index] : Wire(); }

Wires OperandTypes(const Inference& node, size_t count) {
  Wires wires(count);
  for (size_t i = 0; i < count; ++i) {
    if (const ValueType* type = node.TypeOf(i)) wires[i].type = *type;
  }
  return wires;
}

bool WantsOutput(const Operator& op, size_t index) {
  const auto& names = op.onnx->proto.output();
  return std::cmp_less(index, names.size()) && !names[static_cast<int>(index)].empty();
}

Wires PadResults(const Operator& op, Wires results) {
  results.resize(std::max<size_t>(results.size(), op.onnx->proto.output_size()));
  return results;
}

void RequireShape(const Wire& x, std::string_view name, const Shape& wanted) {
  const auto may_match = [](int64_t a, int64_t b) { return a == b || a < 0 || b < 0; };
  if (x.type.shape && !std::ranges::equal(*x.type.shape, wanted, may_match))
    Reject(name, " has shape ", Dims(*x.type.shape), "; wanted ", Dims(wanted));
}

void RequireElementCount(const Wire& x, std::string_view name, int64_t wanted) {
  if (wanted >= 0 && x.type.has_static_shape() && std::cmp_not_equal(ElementCount(*x.type.shape), wanted))
    Reject(name, " has ", ElementCount(*x.type.shape), " elements; wanted ", wanted);
}

int64_t RequireMultiple(int64_t size, std::string_view name, int64_t divisor) {
  if (size < 0) return MORTISE_UNKNOWN;
  if (size == 0 || size % divisor != 0) Reject(name, " is ", size, "; wanted a positive multiple of ", divisor);
  return size / divisor;
}

int64_t RequireCount(const Operator& op, std::string_view attribute) {
  constexpr int64_t kMost = std::numeric_limits<int32_t>::max();
  const int64_t count = op.Int(attribute, 0);
  if (count < 1 || count > kMost) Reject(attribute, " is ", count, "; wanted 1 to ", kMost);
  return count;
}

void RefuseOperand(const Wire& x, std::string_view name) {
  if (x) Throw(Code::kUnsupported, "the input ", name, " is not implemented");
}

void RefuseUnlessZero(const Operator& op, std::string_view attribute) {
  if (const int64_t value = op.Int(attribute, 0); value != 0)
    Throw(Code::kUnsupported, attribute, " is ", value, "; only 0 is implemented");
}

}  // namespace mortise::host
