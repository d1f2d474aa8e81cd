#include "planner/length_proof.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/infer.hpp"
#include "planner/rule_call.hpp"

namespace mortise::host {
namespace {

using bounds::Size;
using bounds::SymbolicTensor;

// Every length up to this is exact in float32, in which some exporters compute sizes.
constexpr int64_t kLongestRange = 1 << 20;
// A dimension of 1 broadcasts, so a node that works with it says nothing of the lengths after it.
constexpr int64_t kShortestDimension = 2;

// One pass of the operators' symbolic rules, over just the nodes that the length reaches.
class LengthWalk {
 public:
  LengthWalk(const CompiledModel& compiled, const ShapedSegment& segment, Lengths lengths)
      : compiled_(compiled),
        segment_(segment),
        lengths_(std::move(lengths)),
        length_(Size::Within({static_cast<bounds::Number>(lengths_.low), static_cast<bounds::Number>(lengths_.high)})) {
    for (const Guard& guard : segment.guards) {
      if (const Varying* varying = lengths_.Find(guard.value)) {
        reached_[guard.value] = ToSymbolic(*varying);
      } else if (guard.bytes) {
        data_[guard.value] = Tensor::FromBytes(guard.type, *guard.bytes);
      }
    }
  }

  Lengths Run() {
    for (size_t i = 0; i < segment_.nodes.size(); ++i) {
      const Node& node = *segment_.nodes[i];
      const ShapedNode& shaped = *segment_.shaped[i];
      Visit(node, *shaped.types);
      if (IsShapeArithmetic(compiled_.model, node)) SortOutResults(node);
      for (size_t k = 0; shaped.results && k < node.outputs.size(); ++k) {
        if (node.outputs[k] != kAbsent && !reached_.contains(node.outputs[k]))
          data_[node.outputs[k]] = (*shaped.results)[k];
      }
    }
    return lengths_;
  }

  // The widest range around `length` in which no sign changes that the rules had to leave open.
  std::pair<int64_t, int64_t> RangeAround(int64_t length) const {
    std::pair range{lengths_.low, lengths_.high};
    for (const Size& difference : symbols_.open_signs()) {
      const std::optional<Linear> linear = ToLinear(difference);
      if (!linear || linear->slope == 0) continue;
      const double zero = -static_cast<double>(linear->offset) / static_cast<double>(linear->slope);
      if (zero > static_cast<double>(length)) {
        range.second = std::min(range.second, static_cast<int64_t>(std::floor(zero)));
      } else {
        range.first = std::max(range.first, static_cast<int64_t>(std::ceil(zero)));
      }
    }
    return range;
  }

 private:
  SymbolicTensor ToSymbolic(const Varying& varying) const {
    SymbolicTensor tensor{varying.data_type, bounds::Sizes()};
    for (const Linear& dim : varying.dims) tensor.shape->push_back(length_ * dim.slope + dim.offset);
    if (varying.has_lengths() || !tensor.may_have_elements()) return tensor;
    tensor.elements.emplace();
    for (const Linear& element : varying.elements)
      tensor.elements->emplace_back(length_ * element.slope + element.offset);
    return tensor;
  }

  std::optional<Linear> ToLinear(const Size& size) const {
    if (const std::optional<int64_t> number = size.number()) return Linear{0, *number};
    const bounds::Interval range = size.range();
    const bounds::Number steepness = (range.high - range.low) / (lengths_.high - lengths_.low);
    if (!(steepness <= kLongestRange)) return std::nullopt;
    for (const int64_t slope : {static_cast<int64_t>(steepness), -static_cast<int64_t>(steepness)}) {
      if (const std::optional<int64_t> offset = (size - length_ * slope).number()) return Linear{slope, *offset};
    }
    return std::nullopt;
  }

  template <class Items>
  std::optional<std::vector<Linear>> AllToLinear(const std::optional<Items>& items) const {
    if (!items) return std::nullopt;
    std::vector<Linear> all;
    for (const auto& item : *items) {
      const bounds::Element& element = item;
      const Size* whole = std::get_if<Size>(&element);
      const std::optional<Linear> linear = whole != nullptr ? ToLinear(*whole) : std::nullopt;
      if (!linear) return std::nullopt;
      all.push_back(*linear);
    }
    return all;
  }

  const Tensor* FixedDataOf(ValueId id) const {
    if (const std::optional<Tensor>& constant = compiled_.model[id].constant) return &*constant;
    const auto found = data_.find(id);
    return found != data_.end() ? &found->second : nullptr;
  }

  const SymbolicTensor& ValueOf(ValueId id, const TypeMap& types) {
    if (const auto reached = reached_.find(id); reached != reached_.end()) return reached->second;
    const auto [entry, is_new] = fixed_.try_emplace(id);
    const Tensor* data = FixedDataOf(id);
    if (is_new)
      entry->second =
          data != nullptr ? SymbolicTensor::Of(*data) : SymbolicTensor::OfType(TypeOf(compiled_.model, types, id));
    return entry->second;
  }

  void Visit(const Node& node, const TypeMap& types) {
    if (std::ranges::none_of(node.inputs, [&](ValueId id) { return reached_.contains(id); })) return;
    if (node.is_group()) {
      for (const Node& member : node.members) Visit(member, types);
      return;
    }
    bounds::Call call = bounds::MakeCall(
        node, symbols_, [&](ValueId id) { return &ValueOf(id, types); },
        [&](ValueId id) { return TypeOf(compiled_.model, types, id).data_type; });
    bounds::ApplyRule(call);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i] == kAbsent) continue;
      if (!AllToLinear(call.outputs[i].shape)) call.outputs[i] = InferFromFixedShapes(call, node.outputs[i]);
      Keep(node, node.outputs[i], std::move(call.outputs[i]));
    }
  }

  // If only data changes, an operator needs no symbolic rule: its ordinary one may do without that data.
  SymbolicTensor InferFromFixedShapes(const bounds::Call& call, ValueId output) const {
    TypeMap types;
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      if (!call.Has(i)) continue;
      const ValueType& type = types[call.node.inputs[i]] = call.inputs[i]->type();
      if (!type.has_static_shape()) return {};
    }
    InferNode(compiled_.model, *compiled_.stores, call.node, types, [&](ValueId id) { return FixedDataOf(id); });
    return SymbolicTensor::OfType(types.at(output));
  }

  void Keep(const Node& maker, ValueId id, SymbolicTensor tensor) {
    const std::optional<std::vector<Linear>> dims = AllToLinear(tensor.shape);
    if (!dims) Throw(Code::kUnsupported, "a shape of ", Describe(maker), " is not known to be linear in the length");
    const auto varies = [](const Linear& dim) { return dim.slope != 0; };
    const auto axis = static_cast<size_t>(std::ranges::find_if(*dims, varies) - dims->begin());
    if (axis < dims->size()) {
      const bool is_plain = axis < MORTISE_LENGTH_AXES && BitsOf(tensor.data_type) >= 8;
      if (!is_plain || std::ranges::count_if(*dims, varies) > 1 || (*dims)[axis].slope < 0)
        Throw(Code::kUnsupported, "an output of ", Describe(maker), " does not grow along just one axis");
      lengths_.values.try_emplace(id, tensor.data_type, *dims);
    }
    if (axis < dims->size() || compiled_.model[id].from_shapes) reached_[id] = std::move(tensor);
  }

  // What planning works out at one length is the same at all, or is for the host to compute, or else for a task.
  void SortOutResults(const Node& node) {
    node.ForEachOutput([&](ValueId id) {
      const auto reached = reached_.find(id);
      if (reached == reached_.end()) return;
      const SymbolicTensor& tensor = reached->second;
      const std::optional<std::vector<Linear>> elements = AllToLinear(tensor.elements);
      if (std::optional<Tensor> fixed = tensor.ToTensor(); fixed && node.outputs.size() == 1) {
        data_[id] = *std::move(fixed);
        reached_.erase(reached);
      } else if (elements && node.outputs.size() == 1 && IsIndexType(tensor.data_type)) {
        lengths_.values.try_emplace(id, tensor.data_type, *AllToLinear(tensor.shape), *elements);
      } else {
        lengths_.launched.insert(id);
      }
    });
  }

  const CompiledModel& compiled_;
  const ShapedSegment& segment_;
  Lengths lengths_;
  Size length_;
  bounds::Symbols symbols_;
  // Calls point into these two, which never move their entries.
  std::unordered_map<ValueId, SymbolicTensor> reached_;
  std::unordered_map<ValueId, SymbolicTensor> fixed_;
  std::unordered_map<ValueId, Tensor> data_;  // Of values that planning knows, and that no length changes.
};

// From where on no dimension that grows is short.
int64_t ShortestLength(const Lengths& lengths) {
  int64_t shortest = 0;
  for (const auto& [id, varying] : lengths.values) {
    for (const auto [slope, offset] : varying.dims) {
      if (slope > 0) shortest = std::max(shortest, (kShortestDimension - offset + slope - 1) / slope);
    }
  }
  return shortest;
}

}  // namespace

// Where a rule meets a minimum or a maximum that it cannot decide, such as the end of a cache, the range is cut there,
// and the walk starts again.
Lengths ProveLengths(const CompiledModel& compiled, const ShapedSegment& segment, const Lengths& guess) {
  constexpr int kMostWalks = 12;
  Lengths lengths = guess;
  int64_t first = guess.low;
  const auto start_from = [&](int64_t shortest) {
    first = std::max(first, shortest);
    lengths.low = shortest;
    lengths.high = first + kLongestRange;
  };
  start_from(ShortestLength(guess));
  for (int walks = 0; walks < kMostWalks && lengths.low < lengths.high; ++walks) {
    LengthWalk walk(compiled, segment, lengths);
    const auto is_settled = [&] { return walk.RangeAround(first) == std::pair(lengths.low, lengths.high); };
    try {
      if (Lengths proved = walk.Run(); is_settled()) {
        if (ShortestLength(proved) <= lengths.low) return proved;
        start_from(ShortestLength(proved));
        continue;
      }
    } catch (const Error&) {
      if (is_settled()) throw;
    }
    std::tie(lengths.low, lengths.high) = walk.RangeAround(first);
  }
  Throw(Code::kUnsupported, "its shapes follow other rules at the next length");
}

}  // namespace mortise::host
