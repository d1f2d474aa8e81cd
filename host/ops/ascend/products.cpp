// Matrix products.
#include <numeric>

#include "ops/ascend/decompositions.hpp"
#include "ops/ascend/layouts.hpp"
#include "ops/operands.hpp"

namespace mortise::host::ascend {
namespace {

Wire Adjoint(const Wire& x) {
  if (!x.type.shape) return Op("Einsum", {x}, {StringAttr("equation", "...ij->...ji")});
  Shape order(x.type.shape->size());
  std::ranges::iota(order, 0);
  std::swap(order[ResolveAxis(x, -2)], order.back());
  return Transposed(x, order);
}

Wire Product(const Wires& x, bool transpose_first, bool transpose_second) {
  return Op("MatMul", {transpose_first ? Adjoint(x[0]) : x[0], transpose_second ? Adjoint(x[1]) : x[1]});
}

Wires BiasedProduct(const Call& call, const char* first_flag, const char* second_flag) {
  call.ExpectNoOffsets();
  const Wires x = call.Promoted(3, Precision::kWide);
  const Wire product = Product(x, call.Flag(first_flag), call.Flag(second_flag));
  return {x[2] ? Op("Add", {product, x[2]}) : product};
}

}  // namespace

Wires MatMul(const Call& call) { return BiasedProduct(call, "transpose_x1", "transpose_x2"); }
Wires BatchMatMul(const Call& call) { return BiasedProduct(call, "adj_x1", "adj_x2"); }

// ONNX's Gemm has alpha and beta as attributes, and here they are inputs.
Wires Gemm(const Call& call) {
  const Wires x = call.Promoted(5, Precision::kWide);
  const Wire product = Product(x, call.Flag("transpose_a"), call.Flag("transpose_b"));
  return {Op("Add", {Op("Mul", {product, x[3]}), Op("Mul", {x[2], x[4]})})};
}

// As in Caffe, the axes of x from `axis` on are its features, and w has a row for each output.
Wires FullyConnection(const Call& call) {
  call.ExpectNoOffsets();
  const Wires x = call.Promoted(3, Precision::kWide);
  const int64_t axis = ResolveAxis(x[0], call.Int("axis", 1, 2));
  const Sizes features = DimsOf(x[0], axis).Product();
  const int64_t outputs = call.Int("num_output", 1, INT32_MAX);

  // Weights that are images themselves are flattened in the order of x.
  const Shape image(4, MORTISE_UNKNOWN);
  const bool are_images =
      MayBeEqual(x[0].type.shape, image) && MayBeEqual(x[1].type.shape, image) && !call.Flag("transpose");
  const Wire w = are_images ? Reordered(x[1], call.entry.inputs[1].format, call.entry.inputs[0].format) : x[1];
  const Wire matrix = Op("Flatten", {w});
  const int64_t count = features.single().value_or(MORTISE_UNKNOWN);
  RequireShape(matrix, "w, as a matrix,", call.Flag("transpose") ? Shape{count, outputs} : Shape{outputs, count});
  const Wire y = Product({Reshaped(x[0], {DimsOf(x[0], 0, axis), features}), matrix}, false, !call.Flag("transpose"));
  return {x[2] ? Op("Add", {y, Reshaped(x[2], {outputs})}) : y};
}

Wires Einsum(const Call& call) {
  return {Op("Einsum", call.Promoted(call.inputs.size(), Precision::kWide),
             {StringAttr("equation", call.Attr("equation").strings[0])})};
}

}  // namespace mortise::host::ascend
