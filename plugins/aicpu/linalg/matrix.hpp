// The matrix product under MatMul, Gemm, Einsum, convolutions and recurrent layers.
#pragma once

#include <cstdint>

namespace mortise {
class ThreadPool;
}

namespace mortise::aicpu {

// Borrowed. One of its strides is 1.
template <class T>
struct Matrix {
  static Matrix RowMajor(T* data, int64_t rows, int64_t columns) { return {data, rows, columns, columns, 1}; }

  T& operator()(int64_t row, int64_t column) const { return data[row * row_stride + column * column_stride]; }
  Matrix Transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  Matrix Block(int64_t row, int64_t column, int64_t height, int64_t width) const {
    return {data + row * row_stride + column * column_stride, height, width, row_stride, column_stride};
  }

  T* data;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
};

// c += a * b, for the four compute types. The rows of `c` are contiguous.
template <class T>
void MultiplyAdd(const ThreadPool& pool, Matrix<const T> a, Matrix<const T> b, Matrix<T> c);

// The same on the calling thread, by Eigen. On x86-64 it needs AVX2 and FMA.
void EigenMultiplyAdd(Matrix<const float> a, Matrix<const float> b, Matrix<float> c);
void EigenMultiplyAdd(Matrix<const double> a, Matrix<const double> b, Matrix<double> c);

}  // namespace mortise::aicpu
