// Kernels that fold a row, or each column of a matrix, into one number. They work in double precision, where no sum of
// floats or of their squares overflows or loses its small terms.
#pragma once

#include <array>
#include <cstddef>

namespace mortise::aicore {

enum class Fold {
  kSum,
  kMagnitudes,
  kSquares,
  kMax,
  kMin,
  // The sum of the differences from a pivot, and that of their squares. With one of the elements as the pivot, the
  // variance follows from them without cancellation, however far from zero the mean is.
  kMoments,
};

// A fold in progress, of one row or of many columns.
template <class Number>
struct Tallies {
  Number total;
  Number extra;  // For kMoments, the sum of squares. For kMax and kMin, NaN once an element was, and until then 0.
  Number pivot;
};

inline constexpr size_t kMostFoldedColumns = 512;
using Tally = Tallies<double>;
using ColumnTallies = Tallies<std::array<double, kMostFoldedColumns>>;

void FoldRow(Fold fold, const float* x, size_t count, Tally& tally);
// It also changes the tallies after the last column, up to a multiple of kCacheLineFloats.
void FoldColumns(Fold fold, const float* x, size_t rows, size_t columns, size_t row_stride, ColumnTallies& tallies);

}  // namespace mortise::aicore
