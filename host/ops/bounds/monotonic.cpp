// Operators none of whose output dimensions shrinks when an input dimension grows, such as convolutions and reductions.
// ONNX's own rule then gives the bounds, from the smallest inputs and from the largest.
#include "base/error.hpp"
#include "ops/bounds/rules.hpp"
#include "ops/inference.hpp"

namespace mortise::host::bounds {
namespace {

// Large and far apart, so that no rule arrives at one except by copying it.
int64_t StandIn(size_t position) { return (int64_t{1} << 30) + 1'000'003 * static_cast<int64_t>(position); }

int64_t ToDimension(Number size) {
  return size < INT64_MAX / 2 ? static_cast<int64_t>(std::max<Number>(size, 0)) : MORTISE_UNKNOWN;
}

// Which of its operands an operator grows with.
struct Growth {
  size_t input_count = 1;  // The first so many. The others may work the other way, as a filter does.
  std::optional<size_t> sizes_input;
  std::optional<std::pair<size_t, size_t>> ignored_axis;  // After its input. It stays open in every trial.
};

template <class Choose>
std::optional<Tensor> DataAt(const Call& call, const Growth& growth, size_t input, const Choose& choose) {
  SymbolicTensor tensor = *call.inputs[input];
  if (growth.sizes_input != input || tensor.data_type != DataType::kInt64 || !tensor.elements) return tensor.ToTensor();
  for (Element& element : *tensor.elements) {
    const Size& size = std::get<Size>(element);
    if (size.number()) continue;
    const int64_t chosen = choose(size);
    if (chosen == MORTISE_UNKNOWN) return std::nullopt;
    element = chosen;
  }
  return tensor.ToTensor();
}

// The output types if each open dimension that it grows with is choose(dimension). The others
// stay open. Empty if the node cannot run at those sizes.
template <class Choose>
std::vector<ValueType> InferAt(const Call& call, const Growth& growth, const Choose& choose) {
  std::vector<ValueType> types(call.inputs.size());
  KnownInputs known{.types = std::vector<const ValueType*>(types.size())};
  for (size_t i = 0; i < types.size(); ++i) {
    if (!call.Has(i)) continue;
    known.types[i] = &(types[i] = call.inputs[i]->type());
    for (size_t axis = 0; i < growth.input_count && axis < call.Dims(i).size(); ++axis) {
      const Size& dim = call.Dims(i)[axis];
      if (!dim.number() && growth.ignored_axis != std::pair(i, axis)) (*types[i].shape)[axis] = choose(dim);
    }
  }
  std::vector<std::optional<Tensor>> data(types.size());
  known.data = [&](size_t i) -> const Tensor* {
    if (!data[i]) data[i] = DataAt(call, growth, i, choose);
    return data[i] ? &*data[i] : nullptr;
  };
  try {
    return InferOutputs(call.node, known);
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
void BoundByTrials(Call& call, const Growth& growth) {
  Sizes open;
  const auto mark = [&](const Size& dim) {
    if (!std::ranges::contains(open, dim)) open.push_back(dim);
    return StandIn(std::ranges::find(open, dim) - open.begin());
  };
  const Trials trials{InferAt(call, growth, [](const Size& dim) { return ToDimension(dim.range().low); }),
                      InferAt(call, growth, [](const Size& dim) { return ToDimension(dim.range().high); }),
                      InferAt(call, growth, mark)};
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

void GrowsWithInputs(Call& call) { BoundByTrials(call, {call.inputs.size()}); }

// Nothing is known of a size that depends on an open dimension of another input.
void GrowsWithFirstInput(Call& call) { BoundByTrials(call, {}); }

// The channels decide no size, and at the ends of their range they need not suit the filter.
void Convolution(Call& call) { BoundByTrials(call, {.ignored_axis = {{0, 1}}}); }

// The last dimension of the indices decides a rank.
void GatherND(Call& call) { BoundByTrials(call, {.input_count = 2, .ignored_axis = {{1, call.Dims(1).size() - 1}}}); }

template <size_t Input>
void GrowsWithSizesIn(Call& call) {
  BoundByTrials(call, {.sizes_input = Input});
}

template void GrowsWithSizesIn<0>(Call& call);
template void GrowsWithSizesIn<1>(Call& call);
template void GrowsWithSizesIn<2>(Call& call);

}  // namespace mortise::host::bounds
