#include "ops/ascend/call.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/words.hpp"
#include "graph/elements.hpp"
#include "ops/ascend/prototypes.hpp"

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

Wire Call::Port(std::string_view name) const { return Input(InputIndex(entry, name)); }

Wires Call::Promoted(size_t count, Precision precision) const {
  Wires first = inputs;
  first.resize(count);
  return Promoted(std::move(first), precision);
}

Wires Call::Promoted(Wires operands, Precision precision) const {
  DataType type = entry.outputs[0].data_type;
  for (const Wire& operand : operands) {
    if (operand) type = Promote(operand.data_type(), type);
  }
  for (Wire& operand : operands) {
    if (operand) operand = CastTo(operand, Widen(type, precision));
  }
  return operands;
}

Sizes Call::InputOrAttr(size_t index, std::string_view attribute) const {
  return Input(index) ? Sizes(inputs[index]) : Sizes(Ints(attribute), &body);
}

int64_t Call::Int(std::string_view attribute, int64_t lowest, int64_t highest) const {
  const int64_t value = Int(attribute);
  if (value >= lowest && value <= highest) return value;
  Reject("attribute '", attribute, "' is ", value, "; wanted a number from ", lowest, " to ", highest);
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

void Call::ExpectDefaults(std::string_view attributes) const {
  const std::vector<std::string_view> names = Words(attributes, ' ');
  for (const AttributeSpec& spec : AttributesOf(*FindPrototype(entry))) {
    if (!std::ranges::contains(names, spec.name)) continue;
    const std::string given = ValueToString(Attr(spec.name));
    const std::string fallback = ValueToString(*spec.fallback);
    if (!EqualIgnoringCase(given, fallback))
      Throw(Code::kUnsupported, spec.name, " is ", given, "; only ", fallback, " is implemented");
  }
}

void Call::ExpectAbsent(std::string_view ports) const {
  for (const std::string_view name : Words(ports, ' ')) {
    if (Port(name)) Throw(Code::kUnsupported, name, " is given; only its absence is implemented");
  }
}

void Call::ExpectNoOffsets() const {
  ExpectAbsent("offset_w");
  const SingleOpAttr* offset_x = entry.FindAttr("offset_x");
  if (offset_x != nullptr && ValueToString(*offset_x) != "0") {
    Throw(Code::kUnsupported, "offset_x is ", ValueToString(*offset_x), "; only 0 is implemented");
  }
}

}  // namespace mortise::host::ascend
