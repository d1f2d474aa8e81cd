#include "movement/operands.hpp"

#include <algorithm>
#include <array>

namespace mortise::aicore {

Status CheckMovable(Node node) {
  const Value x = node.Input(0);
  if (!x.is_tensor()) return Refuse("input 0 is no tensor");
  // Were the 16-bit floats refused, the host would widen a whole embedding table or cache for a few of its rows.
  constexpr std::array kTypes{DataType::kFloat32, DataType::kFloat16, DataType::kBFloat16, DataType::kUint8,
                              DataType::kInt8};
  if (std::ranges::contains(kTypes, x.type())) return Ok();
  return Refuse("input 0 is ", x.type(), "; only float32, float16, bfloat16, uint8 or int8 is implemented");
}

Status CheckKnownAtLoad(Value value, std::string_view name) {
  if (!value || (value.has_static_shape() && value.size() == 0)) return Ok();
  if (!value.is_constant()) return Refuse(name, " is computed at run time; only a constant is implemented");
  if (value.byte_size() <= kLargestSavedConstant) return Ok();
  return Refuse(name, " has ", value.byte_size(), " bytes; at most ", kLargestSavedConstant, " are implemented");
}

size_t ResolveAxis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) Fail("axis ", axis, " is out of range for rank ", rank);
  return axis < 0 ? axis + count : axis;
}

std::vector<size_t> ResolveAxes(Value list, size_t count, size_t rank) {
  std::vector<size_t> axes;
  for (size_t i = 0; i < (list ? list.size() : count); ++i) {
    const size_t axis = ResolveAxis(list ? IntegerAt(list, i) : static_cast<int64_t>(i), rank);
    if (std::ranges::contains(axes, axis)) Fail("axis ", axis, " is listed twice");
    axes.push_back(axis);
  }
  return axes;
}

}  // namespace mortise::aicore
