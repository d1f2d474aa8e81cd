// Selection by truth value. How much is selected depends on the data.
#include <vector>

#include "common/elements.hpp"
#include "indexing/take.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

// The row-major indices of the elements that are neither zero nor an empty string.
std::vector<int64_t> TruePositions(Value value) {
  std::vector<int64_t> positions;
  const auto collect = [&](int64_t count, const auto& is_true) {
    for (int64_t i = 0; i < count; ++i) {
      if (is_true(i)) positions.push_back(i);
    }
  };
  const int64_t count = Product(value.dims());
  if (value.type() == DataType::kString) {
    collect(count, [strings = value.strings()](int64_t i) { return !strings[i].empty(); });
  } else if (value.type() == DataType::kComplex64) {
    collect(count, [parts = value.data<float>()](int64_t i) { return parts[2 * i] != 0 || parts[2 * i + 1] != 0; });
  } else if (value.type() == DataType::kComplex128) {
    collect(count, [parts = value.data<double>()](int64_t i) { return parts[2 * i] != 0 || parts[2 * i + 1] != 0; });
  } else {
    collect(count, [truths = Elements<Bool>(value)](int64_t i) { return static_cast<bool>(truths[i]); });
  }
  return positions;
}

}  // namespace

void NonZero(const KernelContext& context) {
  const Value input = context.Input(0);
  const std::vector<int64_t> positions = TruePositions(input);
  const int64_t count = std::ssize(positions);
  const OutputElements<int64_t> output(context.Output(0, Ints{input.rank(), count}));
  const Ints strides = RowMajorStrides(input.dims());
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    for (int64_t i = 0; i < count; ++i) output[axis * count + i] = positions[i] / strides[axis] % input.dim(axis);
  }
}

void Compress(const KernelContext& context) {
  const Dims input = context.Input(0).dims();
  const Ints dims = context.node().Attr("axis") ? Ints(input) : Ints{Product(input)};
  const int64_t axis = ResolveAxis(context.node().IntAttr("axis", 0), std::ssize(dims));
  if (context.Input(1).rank() != 0) ExpectRank(context.Input(1), "condition", 1);
  const std::vector<int64_t> positions = TruePositions(context.Input(1));
  Take(context, Lanes(dims, axis), positions, WithDim(dims, axis, std::ssize(positions)));
}

}  // namespace mortise::aicpu
