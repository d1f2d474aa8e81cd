// Operators that move elements. Where they move those of a shape, the elements are followed too.
#include <numeric>
#include <ranges>

#include "base/error.hpp"
#include "ops/bounds/rules.hpp"

namespace mortise::host::bounds {
namespace {

const Element& ElementAt(const SymbolicTensor& tensor, const Shape& index) {
  int64_t position = 0;
  for (size_t axis = 0; axis < index.size(); ++axis) {
    const int64_t size = *(*tensor.shape)[axis].number();
    if (index[axis] < 0 || index[axis] >= size) Reject("an index is out of range");
    position = position * size + index[axis];
  }
  return (*tensor.elements)[position];
}

// Calls element_at(index) for each index of the shape, in order.
template <class Function>
Elements ForEachIndex(const Shape& shape, const Function& element_at) {
  Elements elements;
  Shape index(shape.size());
  while (elements.size() < ElementCount(shape)) {
    elements.push_back(element_at(index));
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis]) break;
      index[axis] = 0;
    }
  }
  return elements;
}

// Gives an output the elements of the first input, from where source_of(index) says.
template <class Function>
void MoveElements(const Call& call, SymbolicTensor& output, const Function& source_of) {
  if (!call.inputs[0]->elements || !output.may_have_elements()) return;
  output.elements = ForEachIndex(*output.type().shape,
                                 [&](const Shape& index) { return ElementAt(*call.inputs[0], source_of(index)); });
}

Shape AxesOrFirst(const Shape& axes, size_t count) {
  Shape first(count);
  std::ranges::iota(first, 0);
  return axes.empty() ? first : axes;
}

// A start or an end of Slice, counted from the front of an axis of `size`. It may still lie outside the axis.
Size FromFront(const Size& position, const Size& size) {
  // No tensor is this long, so it means an end of the axis even if the size has no bound.
  constexpr Number kBeyond = 0x1p62L;
  const Interval range = position.range();
  if (range.low >= kBeyond) return size;
  if (range.high <= -kBeyond) return -1;
  return range.low >= 0 ? position : range.high < 0 ? position + size : Either(position, position + size);
}

struct SlicedAxis {
  Size first;
  Size length;
};

// Subtracting comes before clamping, so that in x[-3:] the size cancels and the length is at most 3.
SlicedAxis SliceAxis(Symbols& symbols, const Size& size, const Size& given_start, const Size& given_end, int64_t step) {
  const Size start = FromFront(given_start, size);
  const Size end = FromFront(given_end, size);
  if (step > 0) {
    const Size distance = symbols.Min(symbols.Min(end, size), symbols.Min(end - start, size - start));
    return {symbols.Max(start, 0), symbols.StepsIn(distance, step)};
  }
  const Size first = symbols.Min(symbols.Max(start, 0), size - 1);
  return {first, symbols.StepsIn(symbols.Min(first - end, first + 1), -step)};
}

// The lengths of Split's outputs, if it is not told them. From opset 18 on, the last may be shorter.
Sizes EqualParts(const Call& call, const Size& total) {
  const auto count = std::ssize(call.outputs);
  const Size rounded_down = call.symbols.Quotient(total, count);
  Sizes lengths(count, call.node.op->version < 18 ? rounded_down : call.symbols.StepsIn(total, count));
  if (call.node.op->version >= 18) lengths.back() = call.symbols.Min(total - lengths[0] * (count - 1), rounded_down);
  return lengths;
}

// The size of Concat's output on another axis than the one that it joins. Inputs that add nothing may differ there. The
// others are equal in any run that succeeds, so the one with the tightest bound serves.
Size SharedSize(const Call& call, size_t joined, size_t axis) {
  std::optional<Size> tightest;
  Size any = call.Dims(0)[axis];
  for (size_t input = 0; input < call.inputs.size(); ++input) {
    const Size& size = call.Dims(input)[axis];
    const Interval length = call.Dims(input)[joined].range();
    if (length.high > 0) any = Either(any, size);
    if (length.low > 0 && (!tightest || size.range().high < tightest->range().high)) tightest = size;
  }
  return tightest.value_or(any);
}

}  // namespace

Elements BroadcastElements(const SymbolicTensor& tensor, const Shape& shape) {
  return ForEachIndex(shape, [&](const Shape& index) {
    Shape own(tensor.shape->size());
    for (size_t i = 1; i <= std::min(own.size(), index.size()); ++i) {
      if ((*tensor.shape)[own.size() - i] != 1) own[own.size() - i] = index[index.size() - i];
    }
    return ElementAt(tensor, own);
  });
}

void Concat(Call& call) {
  const size_t rank = call.Dims(0).size();
  const size_t axis = ResolveAxis(call.node.op->Int("axis", 1), rank);
  Size length = 0;
  for (size_t input = 0; input < call.inputs.size(); ++input) {
    if (call.Dims(input).size() != rank) return;
    length = length + call.Dims(input)[axis];
  }
  Sizes dims;
  for (size_t i = 0; i < rank; ++i) dims.push_back(i == axis ? length : SharedSize(call, axis, i));
  SymbolicTensor& output = call.outputs[0];
  output.shape = std::move(dims);
  if (!output.may_have_elements()) return;
  const auto is_short = [](const SymbolicTensor* part) { return part->may_have_elements(); };
  if (!std::ranges::all_of(call.inputs, is_short)) return;
  // The constant parts of a shape are worth having even if others are data.
  output.elements = ForEachIndex(*output.type().shape, [&](Shape index) {
    auto part = call.inputs.begin();
    for (; index[axis] >= (*(*part)->shape)[axis].number(); ++part) index[axis] -= *(*(*part)->shape)[axis].number();
    return (*part)->elements ? ElementAt(**part, index) : Converted(Interval(), output.data_type);
  });
}

void Expand(Call& call) {
  const std::optional<Sizes> wanted = call.List(1);
  if (!wanted) return;
  SymbolicTensor& output = call.outputs[0];
  Sizes& dims = output.shape.emplace(call.symbols.Broadcast(call.Dims(0), *wanted));
  // An empty tensor can keep its shape whatever it is asked to have, since no kernel runs to refuse that.
  const bool may_be_empty = Product(call.Dims(0)).range().Contains(0);
  for (auto [dim, given] : std::views::zip(std::views::reverse(dims), std::views::reverse(call.Dims(0)))) {
    if (may_be_empty && given != 1) dim = Either(dim, given);
  }
  if (call.inputs[0]->elements && output.may_have_elements())
    output.elements = BroadcastElements(*call.inputs[0], *output.type().shape);
}

void Gather(Call& call) {
  const Sizes& table = call.Dims(0);
  const Sizes& picks = call.Dims(1);
  const size_t axis = ResolveAxis(call.node.op->Int("axis", 0), table.size());
  Sizes& dims = call.outputs[0].shape.emplace(table);
  dims.insert_range(dims.erase(dims.begin() + axis), picks);
  if (!call.inputs[0]->elements || !call.inputs[1]->ToTensor()) return;
  MoveElements(call, call.outputs[0], [&](Shape index) {
    const auto first = index.begin() + axis;
    const auto last = first + picks.size();
    const auto pick = static_cast<int64_t>(RangeOf(ElementAt(*call.inputs[1], {first, last})).low);
    index.insert(index.erase(first, last), pick < 0 ? pick + *table[axis].number() : pick);
    return index;
  });
}

void Pad(Call& call) {
  Sizes dims = call.Dims(0);
  const std::optional<Sizes> pads = call.List(1, "pads");
  const std::optional<Shape> named = call.ConstantList(3, "");
  if (!pads || !named) return;
  const Shape axes = AxesOrFirst(*named, dims.size());
  if (pads->size() != 2 * axes.size()) return;
  for (size_t i = 0; i < axes.size(); ++i) {
    Size& dim = dims[ResolveAxis(axes[i], dims.size())];
    dim = dim + (*pads)[i] + (*pads)[i + axes.size()];
  }
  call.outputs[0].shape = std::move(dims);
}

void Slice(Call& call) {
  Sizes dims = call.Dims(0);
  const std::optional<Sizes> starts = call.List(1, "starts");
  const std::optional<Sizes> ends = call.List(2, "ends");
  const std::optional<Shape> named = call.ConstantList(3, "axes");
  const std::optional<Shape> given_steps = call.ConstantList(4, "");
  if (!starts || !ends || !named || !given_steps) {
    // Whatever it takes is a part of the input.
    for (Size& dim : dims) dim = Either(0, dim);
    call.outputs[0].shape = std::move(dims);
    return;
  }
  const Shape axes = AxesOrFirst(*named, starts->size());
  const Shape steps = given_steps->empty() ? Shape(axes.size(), 1) : *given_steps;
  if (starts->size() != axes.size() || ends->size() != axes.size() || steps.size() != axes.size()) return;

  Sizes firsts(dims.size(), 0);
  Shape strides(dims.size(), 1);
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = ResolveAxis(axes[i], dims.size());
    if (steps[i] == 0 || steps[i] == INT64_MIN) return;
    const SlicedAxis sliced = SliceAxis(call.symbols, dims[axis], (*starts)[i], (*ends)[i], steps[i]);
    dims[axis] = sliced.length;
    firsts[axis] = sliced.first;
    strides[axis] = steps[i];
  }
  call.outputs[0].shape = std::move(dims);
  if (!std::ranges::all_of(firsts, [](const Size& first) { return first.number().has_value(); })) return;
  MoveElements(call, call.outputs[0], [&](Shape index) {
    for (size_t axis = 0; axis < index.size(); ++axis)
      index[axis] = *firsts[axis].number() + index[axis] * strides[axis];
    return index;
  });
}

void Split(Call& call) {
  const size_t axis = ResolveAxis(call.node.op->Int("axis", 0), call.Dims(0).size());
  const Size& total = call.Dims(0)[axis];
  std::optional<Sizes> lengths = call.List(1, "split");
  if (lengths && lengths->empty()) lengths = EqualParts(call, total);
  if (!lengths || lengths->size() != call.outputs.size()) return;
  Size first = 0;
  for (size_t i = 0; i < lengths->size(); ++i) {
    const Size& length = (*lengths)[i];
    call.outputs[i].shape.emplace(call.Dims(0))[axis] =
        length.range().is_finite() ? length : call.symbols.Min(length, total);
    if (first.number()) {
      MoveElements(call, call.outputs[i], [&](Shape index) {
        index[axis] += *first.number();
        return index;
      });
    }
    first = first + length;
  }
}

void Tile(Call& call) {
  Sizes dims = call.Dims(0);
  const std::optional<Sizes> repeats = call.List(1);
  // The first version repeats along one axis, which a third input gives.
  if (!repeats || repeats->size() != dims.size() || call.Has(2)) return;
  for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = dims[axis] * (*repeats)[axis];
  call.outputs[0].shape = std::move(dims);
}

void Transpose(Call& call) {
  const Sizes& given = call.Dims(0);
  Shape order = AxesOrFirst(call.node.op->Ints("perm").ToVector(), given.size());
  if (call.node.op->Ints("perm").empty()) std::ranges::reverse(order);
  if (!std::ranges::is_permutation(order, AxesOrFirst({}, given.size()))) return;
  Sizes& dims = call.outputs[0].shape.emplace();
  for (const int64_t axis : order) dims.push_back(given[axis]);
  MoveElements(call, call.outputs[0], [&](const Shape& index) {
    Shape source(index.size());
    for (size_t axis = 0; axis < index.size(); ++axis) source[order[axis]] = index[axis];
    return source;
  });
}

}  // namespace mortise::host::bounds
