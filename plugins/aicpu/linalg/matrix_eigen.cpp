// The one file that includes Eigen, and the one that is built for more than the baseline instruction set. It must
// share no inline function with the others, lest the linker pick this copy for them.
#include <Eigen/Core>

#include "linalg/matrix.hpp"

namespace mortise::aicpu {
namespace {

template <class T, int kOrder>
using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, kOrder>;

template <class Plain>
using View = Eigen::Map<Plain, Eigen::Unaligned, Eigen::OuterStride<>>;

template <class T, class Body>
void WithView(const Matrix<const T>& matrix, const Body& body) {
  if (matrix.column_stride == 1) {
    body(View<const Dense<T, Eigen::RowMajor>>(matrix.data, matrix.rows, matrix.columns, matrix.row_stride));
  } else {
    body(View<const Dense<T, Eigen::ColMajor>>(matrix.data, matrix.rows, matrix.columns, matrix.column_stride));
  }
}

template <class T>
void Accumulate(const Matrix<const T>& a, const Matrix<const T>& b, const Matrix<T>& c) {
  View<Dense<T, Eigen::RowMajor>> sum(c.data, c.rows, c.columns, c.row_stride);
  WithView(a, [&](const auto& left) { WithView(b, [&](const auto& right) { sum.noalias() += left * right; }); });
}

}  // namespace

void EigenMultiplyAdd(Matrix<const float> a, Matrix<const float> b, Matrix<float> c) { Accumulate(a, b, c); }
void EigenMultiplyAdd(Matrix<const double> a, Matrix<const double> b, Matrix<double> c) { Accumulate(a, b, c); }

}  // namespace mortise::aicpu
