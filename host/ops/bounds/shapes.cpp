// Operators that read a shape, or are told one.
#include <set>

#include "ops/bounds/rules.hpp"

namespace mortise::host::bounds {
namespace {

void SetView(Call& call, Sizes dims) {
  SymbolicTensor& output = call.outputs[0];
  output.shape = std::move(dims);
  if (output.may_have_elements() && Product(*output.shape) == Product(call.Dims(0)))
    output.elements = call.inputs[0]->elements;
}

// What an entry of Reshape's shape, other than a constant -1, makes of its axis.
Size ReshapedDimension(const Call& call, const Size& entry, size_t axis) {
  if (entry.range().low < 0) return Size::AnyDimension();
  const bool may_copy = entry.range().low == 0 && call.node.op->Int("allowzero", 0) == 0 && axis < call.Dims(0).size();
  if (!may_copy) return entry;
  return entry == 0 ? call.Dims(0)[axis] : Either(entry, call.Dims(0)[axis]);
}

// Cancels what it can first, since the quotient of two ranges is much wider than that of the sizes themselves.
Size RemainingDimension(Symbols& symbols, Size count, const Sizes& others) {
  Size divisor = 1;
  for (const Size& dim : others) {
    if (std::optional<Size> exact = count.DividedBy(dim)) {
      count = *std::move(exact);
    } else {
      divisor = divisor * dim;
    }
  }
  // The division leaves no remainder in a run that succeeds, so it is 0 only if the count is.
  return symbols.Max(symbols.Quotient(count, divisor), count.range().low > 0 ? 1 : 0);
}

}  // namespace

void ShapeOf(Call& call) {
  const Sizes& dims = call.Dims(0);
  const auto position = [&](const char* attribute, int64_t if_absent) {
    const int64_t axis = call.node.op->Int(attribute, if_absent);
    return dims.begin() + std::clamp<int64_t>(axis < 0 ? axis + std::ssize(dims) : axis, 0, std::ssize(dims));
  };
  const auto start = position("start", 0);
  const auto end = std::max(start, position("end", std::ssize(dims)));
  call.outputs[0].shape = Sizes{end - start};
  call.outputs[0].elements.emplace(start, end);
}

void SizeOf(Call& call) {
  call.outputs[0].shape.emplace();
  call.outputs[0].elements = {Product(call.Dims(0))};
}

void Identity(Call& call) { SetView(call, call.Dims(0)); }

void Reshape(Call& call) {
  const std::optional<Sizes> entries = call.List(1, "shape");
  if (!entries) return;
  const auto open = std::ranges::find(*entries, -1) - entries->begin();
  Sizes dims;
  for (int64_t axis = 0; axis < std::ssize(*entries); ++axis) {
    if (axis != open) dims.push_back(ReshapedDimension(call, (*entries)[axis], axis));
  }
  if (open < std::ssize(*entries))
    dims.insert(dims.begin() + open, RemainingDimension(call.symbols, Product(call.Dims(0)), dims));
  SetView(call, std::move(dims));
}

void Flatten(Call& call) {
  const Sizes& dims = call.Dims(0);
  const int64_t axis = call.node.op->Int("axis", 1);
  const auto middle = axis == std::ssize(dims) ? dims.end() : dims.begin() + ResolveAxis(axis, dims.size());
  SetView(call, {Product({dims.begin(), middle}), Product({middle, dims.end()})});
}

void Squeeze(Call& call) {
  const Sizes& given = call.Dims(0);
  const std::optional<Shape> axes = call.ConstantList(1, "axes");
  // Runtimes differ on an empty input of axes.
  if (!axes || (axes->empty() && call.Has(1))) return;
  std::vector<bool> is_named(given.size());
  for (const int64_t axis : *axes) is_named[ResolveAxis(axis, given.size())] = true;
  Sizes dims;
  for (size_t axis = 0; axis < given.size(); ++axis) {
    // With no axes, every 1 goes, so a dimension that is only sometimes 1 leaves the rank open.
    if (axes->empty() && given[axis] != 1 && given[axis].range().Contains(1)) return;
    if (axes->empty() ? given[axis] != 1 : !is_named[axis]) dims.push_back(given[axis]);
  }
  SetView(call, std::move(dims));
}

void Unsqueeze(Call& call) {
  const std::optional<Shape> axes = call.ConstantList(1, "axes");
  if (!axes) return;
  Sizes dims = call.Dims(0);
  std::set<size_t> positions;
  for (const int64_t axis : *axes) positions.insert(ResolveAxis(axis, dims.size() + axes->size()));
  if (positions.size() != axes->size()) return;
  for (const size_t position : positions) dims.insert(dims.begin() + position, 1);
  SetView(call, std::move(dims));
}

void ConstantOfShape(Call& call) {
  SymbolicTensor& output = call.outputs[0];
  output.shape = call.List(0);
  if (!output.may_have_elements()) return;
  const Tensor* value = call.node.op->Find("value");
  const std::optional<Elements> filler = value != nullptr ? SymbolicTensor::Of(*value).elements : Elements{Size(0)};
  if (filler && filler->size() == 1) output.elements.emplace(*Product(*output.shape).number(), filler->front());
}

// A float that is no whole number comes as a variable with no range, so it bounds nothing.
void Range(Call& call) {
  const std::optional<Sizes> start = call.List(0);
  const std::optional<Sizes> limit = call.List(1);
  const std::optional<Shape> delta = call.ConstantList(2, "");
  if (!start || !limit || !delta || start->size() != 1 || limit->size() != 1 || delta->size() != 1) return;
  const int64_t step = delta->front();
  if (step == 0 || step == INT64_MIN) return;
  // The count is worked out in the operands' type, so the distance has to be exact in it.
  const Element distance =
      Converted((limit->front() - start->front()) * (step > 0 ? 1 : -1), call.inputs[0]->data_type);
  if (!std::holds_alternative<Size>(distance)) return;
  SymbolicTensor& output = call.outputs[0];
  output.shape = Sizes{call.symbols.StepsIn(std::get<Size>(distance), std::abs(step))};
  if (!output.may_have_elements()) return;
  output.elements.emplace();
  for (int64_t i = 0; i < output.shape->front().number(); ++i)
    output.elements->push_back(Converted(start->front() + Size(i) * step, output.data_type));
}

void Resize(Call& call) {
  constexpr size_t kSizes = 3;
  const std::optional<Sizes> sizes = call.List(kSizes);
  if (!sizes) return;
  if (sizes->empty()) return GrowsWithFirstInput(call);
  // Under the other policies, one axis shrinks as another grows.
  const bool is_stretched = call.node.op->String("keep_aspect_ratio_policy", "stretch") == "stretch";
  Sizes dims = call.Dims(0);
  const Span<const int64_t> axes = call.node.op->Ints("axes");
  if (sizes->size() != (axes.empty() ? dims.size() : axes.size())) return;
  for (size_t i = 0; i < sizes->size(); ++i)
    dims[axes.empty() ? i : ResolveAxis(axes[i], dims.size())] = is_stretched ? (*sizes)[i] : Size::AnyDimension();
  call.outputs[0].shape = std::move(dims);
}

void TopK(Call& call) {
  const std::optional<Sizes> k = call.List(1, "k");
  if (!k || k->size() != 1) return;
  Sizes dims = call.Dims(0);
  Size& dim = dims[ResolveAxis(call.node.op->Int("axis", -1), dims.size())];
  // No run takes more than there are.
  dim = k->front().range().is_finite() ? k->front() : call.symbols.Min(k->front(), dim);
  for (SymbolicTensor& output : call.outputs) output.shape = dims;
}

}  // namespace mortise::host::bounds
