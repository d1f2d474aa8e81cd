// The shapes of matrix products: MatMul, Gemm, MatMulInteger and QLinearMatMul.
#pragma once

#include <algorithm>
#include <utility>

#include "mortise/broadcast.hpp"
#include "mortise/node.hpp"

namespace mortise {

// Where a matrix's elements lie, with any transposition applied. C's stride is 0 along an axis that is broadcast.
struct MatrixStrides {
  size_t row = 0;
  size_t column = 0;
  bool is_transposed = false;

  // Of A or B, for a row-major BLAS.
  size_t leading_dimension() const { return std::max<size_t>(is_transposed ? column : row, 1); }
  size_t operator()(size_t i, size_t j) const { return i * row + j * column; }
};

// Y = alpha * A * B + beta * C, for each of a batch of products. A is m by k, B is k by n, and Y is dense. A vector
// counts as one row on the left and as one column on the right, as in MatMul.
struct MatMulShape {
  // Where the matrices of one product start, in elements.
  struct Offsets {
    size_t a;
    size_t b;
    size_t y;
  };

  // The node's shapes must be known. Throws a refusal if they do not fit together.
  explicit MatMulShape(Node node) : alpha(node.FloatAttr("alpha", 1)), beta(node.FloatAttr("beta", 1)) {
    const Dims left = node.Input(0).dims();
    const Dims right = node.Input(node.op_type() == "QLinearMatMul" ? 3 : 1).dims();
    const bool is_gemm = node.op_type() == "Gemm";
    if (is_gemm ? left.size() != 2 || right.size() != 2 : left.empty() || right.empty())
      ThrowIfFailed(Refuse("the shapes are ", left, " and ", right, "; wanted ", is_gemm ? "matrices" : "no scalar"));
    const Matrix first = LastMatrix(left, node.IntAttr("transA", 0) != 0);
    const Matrix second = LastMatrix(right, node.IntAttr("transB", 0) != 0 || right.size() == 1);
    if (first.columns != second.rows)
      ThrowIfFailed(Refuse("A has ", first.columns, " columns, but B has ", second.rows, " rows"));
    m = first.rows;
    n = second.columns;
    k = first.columns;
    a = first.strides;
    b = second.strides;
    const Dims stack = node.Output(0).dims().first(std::max(StackOf(left).size(), StackOf(right).size()));
    batch = Broadcast<2>(stack, {StackOf(left), StackOf(right)});
    if (!is_gemm || !node.Input(2)) return;
    if (const Dims addend = node.Input(2).dims(); !BroadcastsTo(addend, node.Output(0).dims()))
      ThrowIfFailed(Refuse("C has shape ", addend, ", which does not broadcast to ", node.Output(0).dims()));
    const Matrix third = LastMatrix(node.Input(2).dims(), false);
    c = {third.rows == 1 ? 0 : third.strides.row, third.columns == 1 ? 0 : third.strides.column};
  }

  // `product` is below batch.size().
  Offsets At(size_t product) const {
    const auto [left, right] = batch.At(product);
    return {left * m * k, right * k * n, product * m * n};
  }

  float alpha;  // Both are 1 for any operator but Gemm.
  float beta;
  size_t m = 0;
  size_t n = 0;
  size_t k = 0;
  MatrixStrides a;
  MatrixStrides b;
  MatrixStrides c;
  Broadcast<2> batch;  // Of whole matrices of A and B.

 private:
  struct Matrix {
    size_t rows;
    size_t columns;
    MatrixStrides strides;
  };

  static Dims StackOf(Dims dims) { return dims.first(std::max<size_t>(dims.size(), 2) - 2); }

  static Matrix LastMatrix(Dims dims, bool is_transposed) {
    const size_t rows = dims.size() > 1 ? static_cast<size_t>(dims[dims.size() - 2]) : 1;
    const size_t columns = dims.empty() ? 1 : static_cast<size_t>(dims.back());
    return is_transposed ? Matrix{columns, rows, {1, columns, true}} : Matrix{rows, columns, {columns, 1}};
  }
};

}  // namespace mortise
