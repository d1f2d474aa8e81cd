#include <algorithm>
#include <cmath>
#include <vector>

#include "common/elements.hpp"
#include "linalg/matrix.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

// By Gaussian elimination with partial pivoting, in place.
double Determinant(Matrix<double> a) {
  double determinant = 1;
  for (int64_t k = 0; k < a.rows; ++k) {
    int64_t pivot = k;
    for (int64_t row = k + 1; row < a.rows; ++row) {
      if (std::abs(a(row, k)) > std::abs(a(pivot, k))) pivot = row;
    }
    if (a(pivot, k) == 0) return 0;
    if (pivot != k) std::swap_ranges(&a(k, 0), &a(k, 0) + a.columns, &a(pivot, 0));
    determinant *= pivot == k ? a(k, k) : -a(k, k);
    for (int64_t row = k + 1; row < a.rows; ++row) {
      const double factor = a(row, k) / a(k, k);
      for (int64_t column = k + 1; column < a.columns; ++column) a(row, column) -= factor * a(k, column);
    }
  }
  return determinant;
}

}  // namespace

void Det(const KernelContext& context) {
  const Value input = context.Input(0);
  if (input.rank() < 2 || input.dim(-1) != input.dim(-2))
    Fail("X has shape ", input.dims(), "; wanted square matrices");
  const int64_t side = input.dim(-1);
  const Elements<double> x(input);
  std::vector<double> matrices(x.begin(), x.end());
  const OutputElements<double> y(context.Output(0, input.dims().first(input.rank() - 2)));
  for (int64_t i = 0; i < y.size(); ++i)
    y[i] = Determinant(Matrix<double>::RowMajor(matrices.data() + i * side * side, side, side));
}

}  // namespace mortise::aicpu
