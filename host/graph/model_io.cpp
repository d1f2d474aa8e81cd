#include "graph/model_io.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <tuple>

#include "base/error.hpp"

namespace mortise::host {
namespace {

bool ShapeFits(const std::optional<Shape>& wanted, const std::optional<Shape>& given) {
  if (!wanted || !given) return true;
  return std::ranges::equal(*wanted, *given, [](int64_t a, int64_t b) { return a == MORTISE_UNKNOWN || a == b; });
}

// A dimension of known size has a range of just that size.
std::vector<DimRange> CompleteRanges(std::vector<DimRange> ranges, const std::optional<Shape>& shape) {
  if (ranges.size() != (shape ? shape->size() : 0)) ranges.assign(shape ? shape->size() : 0, {});
  for (size_t axis = 0; axis < ranges.size(); ++axis) {
    if ((*shape)[axis] >= 0) ranges[axis] = {(*shape)[axis], (*shape)[axis]};
  }
  return ranges;
}

bool IsStoredAsItsOrigin(const Port& port) { return port.origin_format == port.storage_format; }

void CheckRanges(const Port& input, const Shape& given) {
  for (size_t axis = 0; axis < input.ranges.size(); ++axis) {
    const auto [low, high] = input.ranges[axis];
    const int64_t size = given[axis];
    if (size == MORTISE_UNKNOWN || (size >= low && (high == MORTISE_UNKNOWN || size <= high))) continue;
    Reject("dimension ", axis, " of input '", input.name, "' is ", size, "; allowed are ", low,
           high == MORTISE_UNKNOWN ? " and up" : StrCat(" to ", high));
  }
}

[[noreturn]] void RejectOutsideGears(const ModelDesc& desc, std::span<const Tensor* const> given) {
  for (size_t i = 0; i < given.size(); ++i) {
    for (size_t axis = 0; axis < desc.inputs[i].ranges.size(); ++axis) {
      std::set<int64_t> sizes;
      for (const Gear& gear : desc.gears) sizes.insert((*gear.inputs[i].shape)[axis]);
      if (sizes.contains(given[i]->shape()[axis])) continue;
      Reject("dimension ", axis, " of input '", desc.inputs[i].name, "' is ", given[i]->shape()[axis],
             "; the model's gears allow ", Join(sizes, ", ", std::identity()));
    }
  }
  const auto shapes_of = [](const Gear& gear) {
    return Join(gear.inputs, " with ", [](const ValueType& type) { return *type.shape; });
  };
  Reject("the inputs are ", Join(given, " with ", [](const Tensor* tensor) { return tensor->shape(); }),
         "; the model's gears allow ", Join(desc.gears, ", or ", shapes_of));
}

void CheckType(const Port& input, const ValueType& given) {
  const ValueType& wanted = input.type;
  const uint32_t differences = wanted.kind ^ given.kind;
  const bool is_wrongly_empty = (given.kind & MORTISE_VALUE_EMPTY) != 0 && (differences & MORTISE_VALUE_OPTIONAL) != 0;
  const bool kind_fits = (differences & MORTISE_VALUE_SEQUENCE) == 0 && !is_wrongly_empty;
  if (kind_fits && wanted.data_type == given.data_type && ShapeFits(wanted.shape, given.shape)) return;

  std::string advice;
  const bool is_in_numpy = wanted.data_type <= DataType::kComplex128 && wanted.data_type != DataType::kString;
  if (kind_fits && wanted.data_type != given.data_type && is_in_numpy) {
    advice = StrCat(". In NumPy, convert it with array.astype('", wanted.data_type, "')");
  }
  Reject("input '", input.name, "' is ", ToString(given), "; the model wants ", ToString(input), advice);
}

}  // namespace

void Port::SetRanges(std::vector<DimRange> new_ranges) {
  ranges = std::move(new_ranges);
  dim_names.resize(ranges.size());
  type.shape.emplace();
  for (const auto& [low, high] : ranges) type.shape->push_back(low == high ? low : MORTISE_UNKNOWN);
  if (!IsStoredAsItsOrigin(*this)) return;
  origin_shape = type.shape;
  origin_ranges = ranges;
}

int64_t Port::MaxByteSize() const {
  if (type.kind != 0 || !type.shape || BitsOf(type.data_type) == 0) return -1;
  auto bits = static_cast<int64_t>(BitsOf(type.data_type));
  for (const DimRange& range : ranges) {
    if (range.high == MORTISE_UNKNOWN || __builtin_mul_overflow(bits, range.high, &bits)) return -1;
  }
  return bits / 8 + (bits % 8 > 0 ? 1 : 0);
}

Port PortOf(const Value& value) {
  Port port{
      value.name,         value.type,          value.dim_names,     CompleteRanges(value.ranges, value.type.shape),
      value.origin_shape, value.origin_ranges, value.origin_format, value.storage_format};
  if (port.dim_names.size() != port.ranges.size()) port.dim_names.assign(port.ranges.size(), "");
  if (IsStoredAsItsOrigin(port) && (!port.origin_shape || port.origin_shape == value.declared.shape)) {
    port.origin_shape = port.type.shape;
    port.origin_ranges = port.ranges;
  }
  port.origin_ranges = CompleteRanges(std::move(port.origin_ranges), port.origin_shape);
  return port;
}

std::vector<Port> PortsOf(const Model& model, const std::vector<ValueId>& values) {
  std::vector<Port> ports(values.size());
  std::ranges::transform(values, ports.begin(), [&](ValueId id) { return PortOf(model[id]); });
  return ports;
}

void ApplyPort(const Port& port, Value& value) {
  std::tie(value.name, value.type, value.dim_names, value.ranges) =
      std::tie(port.name, port.type, port.dim_names, port.ranges);
  std::tie(value.origin_shape, value.origin_ranges) = std::tie(port.origin_shape, port.origin_ranges);
  std::tie(value.origin_format, value.storage_format) = std::tie(port.origin_format, port.storage_format);
}

std::vector<Port> DeclaredOutputsOf(const Model& model) {
  std::vector<Port> ports;
  for (const ValueId id : model.graph.outputs) {
    const Value& output = model[id];
    ports.push_back(
        PortOf({.name = output.name, .type = {.shape = output.declared.shape}, .dim_names = output.dim_names}));
  }
  return ports;
}

std::vector<Port> DefaultInputsOf(const Model& model) {
  std::vector<Port> ports;
  for (const ValueId id : model.default_inputs) {
    Value input = model[id];
    // A declaration that contradicts the default is widened to let it in.
    input.type = input.declared.is_known() ? CommonType(input.type, input.declared) : input.type;
    input.type.kind = 0;
    ports.push_back(PortOf(input));
  }
  return ports;
}

// The main graph's initializers come first in the table, before any value of a subgraph that has the same name.
Tensor TurnIntoInput(const Port& default_input, Model& model) {
  const auto value = std::ranges::find(model.values, default_input.name, &Value::name);
  if (value == model.values.end() || !value->constant || !value->constant->data)
    Reject("the default of input '", default_input.name, "' is missing");
  ApplyPort(default_input, *value);
  model.graph.inputs.push_back(static_cast<ValueId>(value - model.values.begin()));
  return *std::exchange(value->constant, std::nullopt);
}

std::string ToString(const Port& port) {
  if (!port.type.shape || port.type.kind != 0 || IsMap(port.type.data_type)) return ToString(port.type);
  size_t axis = 0;
  const auto describe = [&](int64_t dim) {
    const std::string& name = port.dim_names[axis++];
    return dim >= 0 ? std::to_string(dim) : name.empty() ? "?" : name;
  };
  return StrCat(port.type.data_type, "[", Join(*port.type.shape, ",", describe), "]");
}

size_t FindPort(std::span<const Port> ports, std::string_view key, const char* role) {
  if (const auto named = std::ranges::find(ports, key, &Port::name); named != ports.end()) return named - ports.begin();
  size_t position = 0;
  const auto [end, error] = std::from_chars(key.begin(), key.end(), position);
  if (error == std::errc() && end == key.end() && position < ports.size()) return position;
  const auto describe = [](const Port& port) { return StrCat("'", port.name, "' (", ToString(port), ")"); };
  Reject("the model has no ", role, " '", key, "'; it has ", ports.empty() ? "none" : Join(ports, ", ", describe));
}

void CheckInput(const Port& input, const ValueType& given) {
  CheckType(input, given);
  if (given.shape) CheckRanges(input, *given.shape);
}

size_t CheckInputs(const ModelDesc& desc, std::span<const Tensor* const> given) {
  for (size_t i = 0; i < given.size(); ++i)
    (desc.gears.empty() ? CheckInput : CheckType)(desc.inputs[i], given[i]->type);
  if (desc.gears.empty()) return 0;
  const auto gear = std::ranges::find_if(desc.gears, [&](const Gear& candidate) {
    return std::ranges::equal(candidate.inputs, given, {}, &ValueType::shape,
                              [](const Tensor* tensor) -> auto& { return tensor->type.shape; });
  });
  if (gear == desc.gears.end()) RejectOutsideGears(desc, given);
  return gear - desc.gears.begin();
}

std::string DescribeConflict(std::span<const Port> inputs, std::span<const Tensor* const> given) {
  std::map<std::string_view, std::pair<const Port*, int64_t>> first_seen;
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (size_t axis = 0; axis < inputs[i].dim_names.size() && given[i]->type.shape; ++axis) {
      const std::string& name = inputs[i].dim_names[axis];
      const int64_t size = given[i]->shape()[axis];
      const auto [port, first_size] = first_seen.try_emplace(name, &inputs[i], size).first->second;
      if (name.empty() || name == "?" || first_size == size) continue;
      return StrCat("dimension '", name, "' is ", first_size, " in input '", port->name, "' but ", size, " in input '",
                    inputs[i].name, "'");
    }
  }
  return "";
}

}  // namespace mortise::host
