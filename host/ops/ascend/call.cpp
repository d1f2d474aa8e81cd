#include "ops/ascend/call.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "graph/elements.hpp"

namespace mortise::host::ascend {
namespace {

DataType Promote(DataType a, DataType b) {
  if (a == b || b == DataType::kBool) return a;
  if (a == DataType::kBool) return b;
  if (IsFloatingPoint(a) != IsFloatingPoint(b)) return IsFloatingPoint(a) ? a : b;
  if (IsUnsignedInteger(a) != IsUnsignedInteger(b)) {
    return std::max(BitsOf(a), BitsOf(b)) < 32 ? DataType::kInt32 : DataType::kInt64;
  }
  // Neither float16 nor bfloat16 can hold all values of the other, so a mix of them needs float32.
  return BitsOf(a) == BitsOf(b) ? DataType::kFloat32 : BitsOf(a) > BitsOf(b) ? a : b;
}

DataType Widen(DataType type, Precision precision) {
  if (precision == Precision::kAsDeclared) return type;
  if (precision == Precision::kReal && (IsSignedInteger(type) || IsUnsignedInteger(type))) return DataType::kFloat64;
  return BitsOf(type) >= 32 ? type : IsFloatingPoint(type) ? DataType::kFloat32 : DataType::kInt32;
}

}  // namespace

Wires Call::Promoted(size_t count, Precision precision) const {
  DataType type = entry.outputs[0].data_type;
  Wires promoted;
  for (size_t i = 0; i < count; ++i) {
    if (promoted.emplace_back(Input(i))) type = Promote(promoted[i].data_type(), type);
  }
  for (Wire& input : promoted) {
    if (input) input = CastTo(input, Widen(type, precision));
  }
  return promoted;
}

Sizes Call::InputOrAttr(size_t index, std::string_view attribute) const {
  return Input(index) ? Sizes(inputs[index]) : Sizes(Ints(attribute), &body);
}

const Shape& Call::Ints(std::string_view attribute, size_t count, int64_t lowest) const {
  const Shape& values = Ints(attribute);
  const auto is_in_range = [&](int64_t value) { return value >= lowest && value <= INT32_MAX; };
  if (values.size() == count && std::ranges::all_of(values, is_in_range)) return values;
  Reject("attribute '", attribute, "' is ", ValueToString(Attr(attribute)), "; wanted ", count, " numbers from ",
         lowest, " to ", INT32_MAX);
}

int32_t Call::Format(std::string_view attribute) const {
  return WithContext([&] { return StrCat("attribute '", attribute, "'"); },
                     [&] { return ParseFormat(Attr(attribute).strings[0]); });
}

std::string_view Call::Choice(std::string_view attribute, const std::vector<std::string_view>& choices) const {
  const std::string& given = Attr(attribute).strings[0];
  for (const std::string_view choice : choices) {
    if (EqualIgnoringCase(choice, given)) return choice;
  }
  Reject("attribute '", attribute, "' is '", given, "'; wanted ", Join(choices, " or ", std::identity()));
}

void Call::ExpectNoOffsets() const {
  constexpr size_t kOffsetW = 3;
  if (Input(kOffsetW)) Throw(Code::kUnsupported, "offset_w is given; only its absence is implemented");
  const SingleOpAttr* offset_x = entry.FindAttr("offset_x");
  if (offset_x != nullptr && ValueToString(*offset_x) != "0") {
    Throw(Code::kUnsupported, "offset_x is ", ValueToString(*offset_x), "; only 0 is implemented");
  }
}

}  // namespace mortise::host::ascend
