// The GEMM (general matrix multiplication) under MatMul, Gemm, attention and most convolutions. It takes every size at
// run time.
#pragma once

#include <cstddef>

#include "simd/activation.hpp"
#include "simd/copy.hpp"
#include "simd/microkernel.hpp"
#include "simd/rows.hpp"

namespace mortise::aicore {

// With one or two rows, a GEMM is limited by memory bandwidth. That is highest when several panels are read side by
// side, as streams that the processor prefetches by itself.
constexpr size_t PanelsAtOnce(size_t rows) { return rows == 1 ? 4 : rows == 2 ? 2 : 1; }

// For float32: the columns of a panel, and the right-hand matrix as panels. The size counts floats.
inline size_t PanelWidth() { return Float32Kernel().nr; }
inline size_t PackedSize(size_t rows, size_t columns) { return Float32Kernel().PackedSize(rows, columns); }
inline void Pack(const StridedMatrix& from, float* packed) { Float32Kernel().pack(from, packed); }
inline size_t VectorWidth() { return Float32Kernel().lanes; }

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

// c = activation(a * b + bias + addend). The operands are as `kernel` packs them, and the strides count their elements.
struct GemmArgs {
  size_t rows;
  size_t columns;
  size_t depth;
  const void* a;
  size_t a_stride;
  const void* packed_b;
  float* c;
  size_t c_stride;
  const float* bias = nullptr;    // One for each column.
  const float* addend = nullptr;  // Laid out like c. It may be c, except with integers.
  Activation activation{};
  const Microkernel* kernel = &Float32Kernel();
  GemmQuantization quantization{};
  const void* next_packed_b = nullptr;  // What the caller multiplies by next, to be fetched into cache meanwhile.
  float* scratch = nullptr;             // The kernel's scratch_size, for each thread that takes part.

  const void* PanelAt(size_t column) const {
    return static_cast<const std::byte*>(packed_b) + column * kernel->DepthBytes(depth);
  }

  // `first_column` must start a panel.
  GemmArgs Block(size_t first_row, size_t row_count, size_t first_column, size_t column_count) const {
    GemmArgs block = *this;
    block.rows = row_count;
    block.columns = column_count;
    block.a = static_cast<const std::byte*>(a) + first_row * a_stride * kernel->term_size();
    block.packed_b = PanelAt(first_column);
    block.c += first_row * c_stride + first_column;
    if (bias != nullptr) block.bias += first_column;
    if (addend != nullptr) block.addend += first_row * c_stride + first_column;
    if (IsInteger(kernel->encoding)) block.quantization.Skip(first_row, first_column);
    return block;
  }
};

// Runs on the calling thread. Team::RunGemm divides one among several.
inline void RunGemm(const GemmArgs& args) { args.kernel->run(args); }

}  // namespace mortise::aicore
