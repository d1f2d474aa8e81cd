// Operators none of whose output dimensions shrinks when an input dimension grows, such as convolutions and reductions.
// ONNX's own rule then gives the bounds, from the smallest inputs and from the largest.
#include "base/error.hpp"
#include "graph/onnx/operators.hpp"
#include "runtime/bounds/rules.hpp"

namespace mortise::host::bounds {
namespace {

// Large and far apart, so that no rule arrives at one except by copying it.
int64_t StandIn(size_t position) { return (int64_t{1} << 30) + 1'000'003 * static_cast<int64_t>(position); }

int64_t ToDimension(Number size) {
  return size < INT64_MAX / 2 ? static_cast<int64_t>(std::max<Number>(size, 0)) : MORTISE_UNKNOWN;
}

// A convolution's channels decide no size, and at the ends of their range they need not suit the filter. The last
// dimension of GatherND's indices decides a rank.
bool StaysOpen(const Call& call, size_t input, size_t axis) {
  if (call.node.Is("GatherND")) return input == 1 && axis + 1 == call.Dims(1).size();
  return input == 0 && axis == 1 && call.node.op->type.contains("Conv");
}

// The inputs whose elements are sizes that an output grows with.
bool HoldsSizes(const Node& node, size_t input) {
  constexpr std::pair<std::string_view, size_t> kInputs[] = {
      {"AffineGrid", 1},    {"BlackmanWindow", 0}, {"CenterCropPad", 1}, {"Col2Im", 1}, {"DFT", 1},
      {"HammingWindow", 0}, {"HannWindow", 0},     {"MaxUnpool", 2},     {"OneHot", 1}};
  return std::ranges::contains(kInputs, std::pair<std::string_view, size_t>(node.op->type, input));
}

template <class Choose>
std::optional<Tensor> DataAt(const Call& call, size_t input, const Choose& choose) {
  SymbolicTensor tensor = *call.inputs[input];
  if (!HoldsSizes(call.node, input) || tensor.data_type != DataType::kInt64 || !tensor.elements)
    return tensor.ToTensor();
  for (Element& element : *tensor.elements) {
    const Size& size = std::get<Size>(element);
    if (size.number()) continue;
    const int64_t chosen = choose(size);
    if (chosen == MORTISE_UNKNOWN) return std::nullopt;
    element = chosen;
  }
  return tensor.ToTensor();
}

// The output types if each open dimension of the first `count` inputs is choose(dimension). Those of the other inputs
// stay open. Empty if the node cannot run at those sizes.
template <class Choose>
std::vector<ValueType> InferAt(const Call& call, size_t count, const Choose& choose) {
  std::vector<ValueType> types(call.inputs.size());
  OnnxInferenceInputs known{.types = std::vector<const ValueType*>(types.size())};
  for (size_t i = 0; i < types.size(); ++i) {
    if (!call.Has(i)) continue;
    known.types[i] = &(types[i] = call.inputs[i]->type());
    for (size_t axis = 0; i < count && axis < call.Dims(i).size(); ++axis) {
      const Size& dim = call.Dims(i)[axis];
      if (!dim.number() && !StaysOpen(call, i, axis)) (*types[i].shape)[axis] = choose(dim);
    }
  }
  std::vector<std::optional<Tensor>> data(types.size());
  known.data = [&](size_t i) -> const Tensor* {
    if (!data[i]) data[i] = DataAt(call, i, choose);
    return data[i] ? &*data[i] : nullptr;
  };
  try {
    return InferOnnx(call.node, known);
  } catch (const Error&) {
    return {};
  }
}

// The rank of an output is the same at all sizes, so any of the trials can tell it.
struct Trials {
  std::vector<ValueType> lowest, highest, marked;

  std::optional<size_t> RankOf(size_t output) const {
    for (const std::vector<ValueType>* types : {&lowest, &highest, &marked}) {
      if (output < types->size() && (*types)[output].shape) return (*types)[output].shape->size();
    }
    return std::nullopt;
  }
};

int64_t DimensionAt(const std::vector<ValueType>& types, size_t output, size_t axis) {
  const bool has_axis = output < types.size() && types[output].shape && axis < types[output].shape->size();
  return has_axis ? (*types[output].shape)[axis] : MORTISE_UNKNOWN;
}

// A third trial puts a stand-in for each open dimension. Where one comes out again, the operator copies that dimension,
// and the output keeps the same Size, for a later Reshape to cancel.
void BoundByTrials(Call& call, size_t count) {
  Sizes open;
  const auto mark = [&](const Size& dim) {
    if (!std::ranges::contains(open, dim)) open.push_back(dim);
    return StandIn(std::ranges::find(open, dim) - open.begin());
  };
  const Trials trials{InferAt(call, count, [](const Size& dim) { return ToDimension(dim.range().low); }),
                      InferAt(call, count, [](const Size& dim) { return ToDimension(dim.range().high); }),
                      InferAt(call, count, mark)};
  const auto bound = [&](size_t output, size_t axis) {
    const int64_t low = DimensionAt(trials.lowest, output, axis);
    const int64_t high = DimensionAt(trials.highest, output, axis);
    for (size_t i = 0; i < open.size(); ++i) {
      const bool agrees = high == MORTISE_UNKNOWN || high == ToDimension(open[i].range().high);
      if (agrees && DimensionAt(trials.marked, output, axis) == StandIn(i)) return open[i];
    }
    return Size::Within({std::max<Number>(low, 0), high == MORTISE_UNKNOWN ? kInfinity : high});
  };
  for (size_t output = 0; output < call.outputs.size(); ++output) {
    const std::optional<size_t> rank = trials.RankOf(output);
    if (!rank) continue;
    Sizes& dims = call.outputs[output].shape.emplace();
    for (size_t axis = 0; axis < *rank; ++axis) dims.push_back(bound(output, axis));
  }
}

}  // namespace

void GrowsWithInputs(Call& call) { BoundByTrials(call, call.inputs.size()); }

// The other inputs may work the other way, as a filter does. Nothing is known of a size that depends on an open one.
void GrowsWithFirstInput(Call& call) { BoundByTrials(call, 1); }

}  // namespace mortise::host::bounds
