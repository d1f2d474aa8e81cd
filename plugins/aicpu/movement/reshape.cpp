// Operators that keep the bytes of a tensor, or read only its shape.
#include "movement/reshape.hpp"

#include <algorithm>

#include "common/shapes.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {

void Identity(const KernelContext& context) { context.SetOutput(0, context.Input(0).dims(), context.Input(0).bytes()); }

void Reshape(const KernelContext& context) {
  const Value input = context.Input(0);
  const bool has_lengths = context.node().Output(0).has_lengths();
  const Dims dims = has_lengths ? context.Output(0).dims() : InferredDims(context.node());
  if (ElementCount(dims) != input.size()) Fail("cannot give shape ", dims, " to ", input.dims());
  context.SetOutput(0, dims, input.bytes());
}

void PlanShapeOnly(StoreSession& /*session*/, Node /*node*/, const RunningParam& param) { param.input(0).unread = 1; }

void ShapeOf(const KernelContext& context) {
  const Dims dims = context.Input(0).dims();
  const auto rank = static_cast<int64_t>(dims.size());
  const auto bound = [&](std::string_view name, int64_t if_absent) {
    const int64_t axis = context.node().IntAttr(name, if_absent);
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = bound("start", 0);
  const int64_t count = std::max<int64_t>(bound("end", rank) - start, 0);
  context.SetOutput(0, Ints{count}, AsBytes(dims.subspan(start).first(count)));
}

void SizeOf(const KernelContext& context) {
  *context.Output(0, {}).mutable_data<int64_t>() = Product(context.Input(0).dims());
}

}  // namespace mortise::aicpu
