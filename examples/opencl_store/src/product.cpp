#include "mortise/matmul.hpp"
#include "work.hpp"

namespace opencl_store {

Work ProductWork(Node node) {
  const mortise::MatMulShape shape(node);
  const auto strides = [](mortise::MatrixStrides matrix) {
    return MatrixStrides{ToInt(matrix.row, "a stride"), ToInt(matrix.column, "a stride")};
  };
  return {KernelId::kProduct, ProductArguments{ToInt(shape.m, "a dimension"), ToInt(shape.n, "a dimension"),
                                               ToInt(shape.k, "a dimension"), shape.alpha, shape.beta, strides(shape.a),
                                               strides(shape.b), strides(shape.c), ToArguments(shape.batch)}};
}

}  // namespace opencl_store
