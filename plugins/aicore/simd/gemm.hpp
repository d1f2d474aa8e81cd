// The GEMM (general matrix multiplication) under MatMul, Gemm, attention and most convolutions. It takes every size at
// run time.
#pragma once

#include <cstddef>

#include "simd/activation.hpp"
#include "simd/copy.hpp"
#include "simd/encoding.hpp"
#include "simd/rows.hpp"

namespace mortise::aicore {

// The rows that one pass of the float32 microkernel over a panel computes. Callers cut their work in multiples of it.
inline constexpr size_t kTileRows = 6;

// With one or two rows, a GEMM is limited by memory bandwidth. That is highest when several panels are read side by
// side, as streams that the processor prefetches by itself.
constexpr size_t PanelsAtOnce(size_t rows) { return rows == 1 ? 4 : rows == 2 ? 2 : 1; }

// The right-hand matrix is packed (see copy.hpp) as panels of this many columns, each row-major. The last is only as
// wide as its columns need, in whole vectors padded with zeros.
size_t PanelWidth();
size_t VectorWidth();

// In a product of integers, a * b stands for (a - a_zero) * (b - b_zeros) * scales.
struct GemmQuantization {
  int32_t a_zero = 0;
  const int32_t* a_sums = nullptr;  // The sum of each row of a. Null if b_zeros are all 0.
  const int32_t* b_zeros = nullptr;
  const int32_t* b_sums = nullptr;  // The sum of each column of b - b_zeros.
  Row scales{nullptr};              // For each column. Without them, c is int32, and a * b is all that is computed.

  void Skip(size_t rows, size_t columns) {
    if (a_sums != nullptr) a_sums += rows;
    b_zeros += columns;
    b_sums += columns;
    if (scales.data != nullptr && !scales.repeats) scales.data += columns;
  }
};

// c = activation(a * b + bias + addend). The depth and the strides count words.
struct GemmArgs {
  size_t rows;
  size_t columns;
  size_t depth;
  const float* a;
  size_t a_stride;
  const float* packed_b;
  float* c;
  size_t c_stride;
  const float* bias = nullptr;    // One for each column.
  const float* addend = nullptr;  // Laid out like c. It may be c, except with integers.
  Activation activation{};
  Encoding encoding = Encoding::kFloat32;
  GemmQuantization quantization{};
  const float* next_packed_b = nullptr;  // What the caller multiplies by next, to be fetched into cache meanwhile.

  // `first_column` must start a panel.
  GemmArgs Block(size_t first_row, size_t row_count, size_t first_column, size_t column_count) const {
    GemmArgs block = *this;
    block.rows = row_count;
    block.columns = column_count;
    block.a += first_row * a_stride;
    block.packed_b += first_column * depth;
    block.c += first_row * c_stride + first_column;
    if (bias != nullptr) block.bias += first_column;
    if (addend != nullptr) block.addend += first_row * c_stride + first_column;
    if (IsInteger(encoding)) block.quantization.Skip(first_row, first_column);
    return block;
  }
};

// Runs on the calling thread. Team::RunGemm divides one among several.
void RunGemm(const GemmArgs& args);

// Up to this many rows, as in a decoding step, packing the right-hand matrix costs more than it saves.
inline constexpr size_t kMostUnpackedRows = 2;
// A GEMV: c = a * b for one row a and a matrix b that is not packed. The rows or the columns of b are contiguous.
void RunGemv(const float* a, const StridedMatrix& b, float* c);

}  // namespace mortise::aicore
