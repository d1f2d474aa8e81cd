#include "common/attributes.hpp"
#include "common/cells.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

Ints ReadCounts(Value value, std::string_view name) {
  const Ints counts = ReadInts(value);
  for (const int64_t count : counts) {
    if (count < 0) Fail(name, " holds ", count, "; wanted 0 or more");
  }
  return counts;
}

}  // namespace

void Expand(const KernelContext& context) {
  const Dims from = context.Input(0).dims();
  const Ints dims = BroadcastDims(from, ReadCounts(context.Input(1), "shape"));
  Rearrange(context, dims, Walk::Broadcast(dims, {from}));
}

void Tile(const KernelContext& context) {
  const Value input = context.Input(0);
  ExpectSize(context.Input(1), "repeats", input.rank());
  const Ints repeats = ReadCounts(context.Input(1), "repeats");
  const Ints strides = RowMajorStrides(input.dims());
  Ints dims = input.dims();
  Walk walk;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    walk.AddAxis(repeats[axis], {0});
    walk.AddAxis(dims[axis], {strides[axis]});
    dims[axis] = Product(Ints{repeats[axis], dims[axis]});
  }
  Rearrange(context, dims, walk);
}

void ConstantOfShape(const KernelContext& context) {
  OutputCells output(context, 0, ReadCounts(context.Input(0), "shape"));
  if (const Value value = context.node().Attr("value")) {
    ExpectSize(value, "value", 1);
    output.Fill(Cells(value).at(0));
  } else {
    output.Clear();
  }
  output.Finish();
}

}  // namespace mortise::aicpu
