#pragma once

#include <algorithm>

#include "common/parallel.hpp"
#include "common/walk.hpp"
#include "linalg/matrix.hpp"

namespace mortise::aicpu {

// NumPy's matmul: batches of matrices that broadcast, where a vector is a row on the left and a column on the right.
class BatchedMatMul {
 public:
  BatchedMatMul(Dims a, Dims b);

  const Ints& dims() const { return dims_; }

  template <class T>
  void Multiply(ThreadPool pool, const T* a, const T* b, T* y) const {
    std::fill_n(y, Product(dims_), T{0});
    ParallelTasks(pool, batch_.size(), [&](int64_t index, int64_t /*worker*/) {
      const Walk::Offsets at = batch_.At(index);
      MultiplyAdd(pool, Matrix<const T>::RowMajor(a + at[0] * rows_ * depth_, rows_, depth_),
                  Matrix<const T>::RowMajor(b + at[1] * depth_ * columns_, depth_, columns_),
                  Matrix<T>::RowMajor(y + index * rows_ * columns_, rows_, columns_));
    });
  }

 private:
  int64_t rows_;
  int64_t depth_;
  int64_t columns_;
  Walk batch_;
  Ints dims_;
};

}  // namespace mortise::aicpu
