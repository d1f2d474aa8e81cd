// Kernels over one row of floats, or over the columns of one matrix. `y` may be an input with the same layout.
#pragma once

#include <cstddef>

namespace mortise::aicore {

// A row, or one element that stands for a whole row.
struct Row {
  const float* data;
  bool repeats = false;
  size_t stride = 0;  // To the next row, for a kernel that takes several.
};

enum class Arithmetic {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kMulAdd,  // a * b + c
  // These are compiled in elementary.cpp.
  kMax,
  kMin,
  kPow,
  kPRelu,   // Of a, with slope b.
  kSelect,  // a != 0 ? b : c
};

// y = a op b, in rows that follow one another. Only kMulAdd and kSelect read `c`.
void Combine(Arithmetic arithmetic, Row a, Row b, Row c, float* y, size_t count, size_t rows = 1);

// y = softmax(x * scale + mask)
struct SoftmaxOptions {
  float scale = 1;
  Row mask{nullptr};
  bool zero_if_nan = false;
};
void SoftmaxOfRows(const float* x, float* y, size_t rows, size_t count, size_t stride,
                   const SoftmaxOptions& options = {});
void SoftmaxOfColumns(const float* x, float* y, size_t rows, size_t columns, size_t row_stride);

struct Moments {
  float mean;
  float inverse_deviation;
};
// y = (x - mean) / sqrt(variance + epsilon) * scale + bias
Moments LayerNormOfRow(const float* x, const float* scale, Row bias, float epsilon, float* y, size_t count);
// y = x / sqrt(mean(x * x) + epsilon) * scale
void RmsNormOfRow(const float* x, const float* scale, float epsilon, float* y, size_t count);

float MeanOfRow(const float* x, size_t count);
void MeanOfColumns(const float* x, float* y, size_t rows, size_t columns, size_t row_stride);

}  // namespace mortise::aicore
