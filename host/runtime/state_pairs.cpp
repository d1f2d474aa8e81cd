#include "runtime/state_pairs.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <unordered_map>

#include "base/error.hpp"
#include "base/trim.hpp"

namespace mortise::host {
namespace {

// The name that `to` has where `from` matches `name`.
std::optional<std::string> Renamed(std::string_view name, std::string_view from, std::string_view to) {
  const size_t star = from.find('*');
  if (star == std::string_view::npos) return name == from ? std::optional(std::string(to)) : std::nullopt;
  if (name.size() + 1 < from.size() || !name.starts_with(from.substr(0, star)) ||
      !name.ends_with(from.substr(star + 1)))
    return std::nullopt;
  return std::string(to).replace(to.find('*'), 1, name.substr(star, name.size() + 1 - from.size()));
}

std::string NamesOf(const Model& model, const std::vector<ValueId>& values) {
  constexpr size_t kMostShown = 8;
  const auto quoted = [&](ValueId id) { return StrCat("'", model[id].name, "'"); };
  return Join(values | std::views::take(kMostShown), ", ", quoted) + (values.size() > kMostShown ? " and more" : "");
}

void CheckPair(const Value& input, const Value& output) {
  if (input.type.kind != 0 || BitsOf(input.type.data_type) == 0 || !input.type.shape)
    Reject("input '", input.name, "' is ", ToString(input.type), "; a state is a tensor of numbers with a known rank");
  const auto may_be_equal = [](int64_t a, int64_t b) { return a < 0 || b < 0 || a == b; };
  if (output.type.kind != 0 || output.type.data_type != input.type.data_type ||
      (output.type.shape && !std::ranges::equal(*input.type.shape, *output.type.shape, may_be_equal))) {
    Reject("output '", output.name, "' is ", ToString(output.type), ", and cannot become input '", input.name,
           "', which is ", ToString(input.type));
  }
}

std::string_view NameOfAxis(const Port& port, size_t axis) {
  return axis < port.dim_names.size() && port.dim_names[axis] != "?" ? std::string_view(port.dim_names[axis]) : "";
}

int64_t InitialSize(const ModelDesc& desc, StatePair pair, size_t axis, std::span<const Tensor* const> inputs) {
  const Port& port = desc.inputs[pair.input];
  const Port& output = desc.outputs[pair.output];
  if (output.type.shape && (*output.type.shape)[axis] >= 0) return (*output.type.shape)[axis];
  const std::string_view name = NameOfAxis(port, axis);
  std::optional<int64_t> batch;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == nullptr || !inputs[i]->type.shape) continue;
    const Shape& shape = inputs[i]->shape();
    for (size_t k = 0; k < shape.size() && !name.empty(); ++k) {
      if (NameOfAxis(desc.inputs[i], k) == name) return shape[k];
    }
    if (!batch && !shape.empty()) batch = shape[0];
  }
  const bool may_grow = !name.empty() && name != NameOfAxis(output, axis);
  return may_grow ? port.ranges[axis].low : batch.value_or(1);
}

}  // namespace

std::vector<StatePair> FindStatePairs(std::span<const std::string> entries, const Model& model) {
  std::vector<StatePair> pairs;
  if (entries.empty()) return pairs;
  const Graph& graph = model.graph;
  std::unordered_map<std::string_view, size_t> outputs;
  for (size_t i = 0; i < graph.outputs.size(); ++i) outputs.try_emplace(model[graph.outputs[i]].name, i);
  std::vector<bool> has_input(graph.inputs.size());
  std::vector<bool> has_output(graph.outputs.size());
  for (const std::string_view entry : entries) {
    const size_t equals = entry.find('=');
    const std::string_view from = Trim(entry.substr(0, equals));
    const std::string_view to = equals != std::string_view::npos ? Trim(entry.substr(equals + 1)) : "";
    const auto stars = std::ranges::count(from, '*');
    if (from.empty() || to.empty() || stars > 1 || stars != std::ranges::count(to, '*'))
      Reject("state is '", entry, "'; wanted INPUT=OUTPUT, with one * in both names or in neither");
    const size_t count_before = pairs.size();
    for (size_t input = 0; input < graph.inputs.size(); ++input) {
      const Value& value = model[graph.inputs[input]];
      const std::optional<std::string> name = Renamed(value.name, from, to);
      if (!name) continue;
      const auto output = outputs.find(*name);
      if (output == outputs.end())
        Reject("state '", entry, "': the model has no output '", *name, "'; it has ", NamesOf(model, graph.outputs));
      if (has_input[input] || has_output[output->second])
        Reject("state '", entry, "': '", has_input[input] ? value.name : *name, "' is in another pair already");
      has_input[input] = has_output[output->second] = true;
      CheckPair(value, model[graph.outputs[output->second]]);
      pairs.push_back({input, output->second});
    }
    if (pairs.size() == count_before)
      Reject("state '", entry, "': the model has no input '", from, "'; it has ", NamesOf(model, graph.inputs));
  }
  std::ranges::sort(pairs, {}, &StatePair::input);
  return pairs;
}

ModelDesc WithoutState(ModelDesc desc, std::span<const StatePair> pairs) {
  const auto take_out = [&](std::vector<Port>& ports, size_t StatePair::* side) {
    std::vector<Port> others;
    for (const size_t i : PositionsWithoutState(ports.size(), pairs, side)) others.push_back(std::move(ports[i]));
    ports = std::move(others);
  };
  take_out(desc.inputs, &StatePair::input);
  take_out(desc.outputs, &StatePair::output);
  return desc;
}

std::vector<size_t> PositionsWithoutState(size_t count, std::span<const StatePair> pairs, size_t StatePair::* side) {
  std::vector<bool> is_state(count);
  for (const StatePair& pair : pairs) is_state[pair.*side] = true;
  std::vector<size_t> positions;
  for (size_t i = 0; i < count; ++i) {
    if (!is_state[i]) positions.push_back(i);
  }
  return positions;
}

Tensor InitialState(const ModelDesc& desc, StatePair pair, std::span<const Tensor* const> inputs) {
  const ValueType& type = desc.inputs[pair.input].type;
  Shape shape = *type.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] < 0) shape[axis] = InitialSize(desc, pair, axis, inputs);
  }
  Tensor zeros = Tensor::Allocate(type.data_type, std::move(shape));
  std::memset(zeros.data.get(), 0, zeros.byte_size);
  return zeros;
}

}  // namespace mortise::host
