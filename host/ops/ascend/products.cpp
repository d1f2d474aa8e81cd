// Matrix products.
#include <numeric>

#include "ops/ascend/decompositions.hpp"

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

}  // namespace mortise::host::ascend
