// The kernels of rows.hpp. dispatch.cpp includes this once for each instruction set.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "simd/activation.hpp"
#include "simd/elementary.hpp"
#include "simd/map-inl.h"
#include "simd/math-inl.h"
#include "simd/rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// Long sums are made of partial sums of this many terms, so that rounding errors do not grow with the length.
constexpr size_t kPartialTerms = 128;

HWY_INLINE Vector FirstLanes(Vector x, size_t lanes, float otherwise) {
  return lanes >= kLanes ? x : hn::IfThenElse(hn::FirstN(kFloats, lanes), x, Splat(otherwise));
}

// The sum of term(offset, lanes) over a row.
template <class Term>
HWY_INLINE float SumAlong(size_t count, const Term& term) {
  double total = 0;
  for (size_t begin = 0; begin < count; begin += kPartialTerms * kLanes) {
    Vector sum = Splat(0);
    ForEachVector(std::min(count - begin, kPartialTerms * kLanes),
                  [&](size_t i, size_t lanes) { sum = hn::Add(sum, FirstLanes(term(begin + i, lanes), lanes, 0)); });
    total += hn::ReduceSum(kFloats, sum);
  }
  return static_cast<float>(total);
}

// The sum of term(row) over the rows, separately in each lane.
template <class Term>
HWY_INLINE Vector SumDown(size_t rows, const Term& term) {
  Vector total = Splat(0);
  for (size_t begin = 0; begin < rows; begin += kPartialTerms) {
    Vector sum = Splat(0);
    for (size_t row = begin; row < std::min(rows, begin + kPartialTerms); ++row) sum = hn::Add(sum, term(row));
    total = hn::Add(total, sum);
  }
  return total;
}

inline void CombineRows(Arithmetic arithmetic, Row a, Row b, Row c, float* y, size_t count, size_t rows) {
  const auto combine = [&](const auto& function) HWY_FLATTEN { ZipRows(a, b, c, y, count, rows, function); };
  using enum Arithmetic;
  switch (arithmetic) {
    case kAdd:
      return combine([](Vector left, Vector right) { return hn::Add(left, right); });
    case kSub:
      return combine([](Vector left, Vector right) { return hn::Sub(left, right); });
    case kMul:
      return combine([](Vector left, Vector right) { return hn::Mul(left, right); });
    case kDiv:
      return combine([](Vector left, Vector right) { return hn::Div(left, right); });
    case kMulAdd:
      return combine([](Vector left, Vector right, Vector addend) { return hn::MulAdd(left, right, addend); });
    default:
      return CombineElementary(arithmetic, a, b, c, y, count, rows);
  }
}

// Returns the largest of the values that it writes.
HWY_INLINE float WriteLogits(const float* x, float scale, Row mask, float* y, size_t count) {
  Vector largest = Splat(-kInfinity);
  ForEachVector(count, [&](size_t i, size_t lanes) {
    const Vector logits = hn::MulAdd(Read(x + i, lanes), Splat(scale), ReadRow(mask, i, lanes));
    Write(logits, y + i, lanes);
    largest = hn::Max(largest, FirstLanes(logits, lanes, -kInfinity));
  });
  return hn::ReduceMax(kFloats, largest);
}

// Each step of a softmax must wait for a reduction across the row in the step before. To hide that latency, several
// short rows go through each step together.
HWY_FLATTEN inline void RowSoftmax(const float* x, float* y, size_t rows, size_t count, size_t stride,
                                   const SoftmaxOptions& options) {
  static constexpr float kZero = 0;
  constexpr size_t kMostRows = 8;
  const size_t together = std::clamp<size_t>(4096 / std::max<size_t>(count, 1), 1, kMostRows);
  Row mask = options.mask.data != nullptr ? options.mask : Row{&kZero, true};
  for (size_t first = 0; first < rows; first += together, x += together * stride, y += together * stride) {
    const size_t height = std::min(together, rows - first);
    std::array<float, kMostRows> largest{};
    std::array<float, kMostRows> sums{};
    for (size_t row = 0; row < height; ++row, mask.data += mask.stride) {
      largest[row] = WriteLogits(x + row * stride, options.scale, mask, y + row * stride, count);
    }
    for (size_t row = 0; row < height; ++row) {
      sums[row] = SumAlong(count, [to = y + row * stride, top = Splat(largest[row])](size_t i, size_t lanes) {
        const Vector exponential = ExpOfNegative(hn::Sub(Read(to + i, lanes), top));
        Write(exponential, to + i, lanes);
        return exponential;
      });
    }
    for (size_t row = 0; row < height; ++row) {
      float* const to = y + row * stride;
      const Vector factor = Splat(1 / sums[row]);
      ForEachVector(count, [=](size_t i, size_t lanes) { Write(hn::Mul(Read(to + i, lanes), factor), to + i, lanes); });
      if (options.zero_if_nan && std::isnan(sums[row])) std::fill_n(to, count, 0.0F);
    }
  }
}

inline void ColumnSoftmax(const float* x, float* y, size_t rows, size_t columns, size_t row_stride) {
  for (size_t column = 0; column < columns; column += kLanes, x += kLanes, y += kLanes) {
    const size_t lanes = columns - column;
    Vector largest = Splat(-kInfinity);
    for (size_t row = 0; row < rows; ++row) largest = hn::Max(largest, Read(x + row * row_stride, lanes));
    const Vector sum = SumDown(rows, [=](size_t row) {
      const Vector exponential = ExpOfNegative(hn::Sub(Read(x + row * row_stride, lanes), largest));
      Write(exponential, y + row * row_stride, lanes);
      return exponential;
    });
    for (size_t row = 0; row < rows; ++row) {
      Write(hn::Div(Read(y + row * row_stride, lanes), sum), y + row * row_stride, lanes);
    }
  }
}

// For the rare sums that leave the range of float32.
inline double MeanInDouble(const float* x, size_t count, size_t stride) {
  double sum = 0;
  for (size_t i = 0; i < count; ++i) sum += x[i * stride];
  return sum / static_cast<double>(count);
}

// The mean of equal numbers must be exactly that number. Otherwise a layer norm that a model builds from ReduceMean
// divides the rounding error by itself, and gives about 1 in place of 0. So terms are added in pairs, which is exact
// for equal numbers, and the sums of eight are accumulated in double precision.
constexpr size_t kOctet = 8;
constexpr hn::Repartition<double, Floats> kDoubles;

HWY_INLINE Vector SumOfOctet(const float* x, size_t stride, size_t lanes) {
  const auto pair = [=](size_t i) { return hn::Add(Read(x + i * stride, lanes), Read(x + (i + 1) * stride, lanes)); };
  return hn::Add(hn::Add(pair(0), pair(2)), hn::Add(pair(4), pair(6)));
}

inline float RowMean(const float* x, size_t count) {
  auto sums = hn::Zero(kDoubles);
  const auto add = [&](Vector terms) {
    sums = hn::Add(sums, hn::Add(hn::PromoteLowerTo(kDoubles, terms), hn::PromoteUpperTo(kDoubles, terms)));
  };
  size_t done = 0;
  for (; done + kOctet * kLanes <= count; done += kOctet * kLanes) add(SumOfOctet(x + done, kLanes, kLanes));
  ForEachVector(count - done, [&](size_t i, size_t lanes) { add(FirstLanes(Read(x + done + i, lanes), lanes, 0)); });
  const double mean = hn::ReduceSum(kDoubles, sums) / static_cast<double>(count);
  return static_cast<float>(std::isfinite(mean) ? mean : MeanInDouble(x, count, 1));
}

// Eight rows at a time, so that memory is read in order and neighbouring sums do not wait for each other.
inline void ColumnMeans(const float* x, float* y, size_t rows, size_t columns, size_t row_stride) {
  constexpr size_t kMostColumns = 256;
  for (size_t first = 0; first < columns; first += kMostColumns, x += kMostColumns) {
    const size_t width = std::min(kMostColumns, columns - first);
    HWY_ALIGN std::array<double, kMostColumns> sums{};
    const auto add = [&](Vector terms, size_t column) {
      double* const low = &sums[column];
      double* const high = low + kLanes / 2;
      hn::Store(hn::Add(hn::Load(kDoubles, low), hn::PromoteLowerTo(kDoubles, terms)), kDoubles, low);
      hn::Store(hn::Add(hn::Load(kDoubles, high), hn::PromoteUpperTo(kDoubles, terms)), kDoubles, high);
    };
    size_t row = 0;
    for (; row + kOctet <= rows; row += kOctet) {
      ForEachVector(width,
                    [&](size_t i, size_t lanes) { add(SumOfOctet(x + row * row_stride + i, row_stride, lanes), i); });
    }
    for (; row < rows; ++row) {
      ForEachVector(width, [&](size_t i, size_t lanes) { add(Read(x + row * row_stride + i, lanes), i); });
    }
    for (size_t i = 0; i < width; ++i) {
      const double mean = sums[i] / static_cast<double>(rows);
      y[first + i] = static_cast<float>(std::isfinite(mean) ? mean : MeanInDouble(x + i, rows, row_stride));
    }
  }
}

inline Moments RowLayerNormInDouble(const float* x, const float* scale, Row bias, float epsilon, float* y,
                                    size_t count) {
  const double mean = MeanInDouble(x, count, 1);
  double squares = 0;
  for (size_t i = 0; i < count; ++i) squares += (x[i] - mean) * (x[i] - mean);
  const double inverse = 1 / std::sqrt(squares / static_cast<double>(count) + epsilon);
  for (size_t i = 0; i < count; ++i) {
    y[i] = static_cast<float>((x[i] - mean) * inverse * scale[i] + bias.data[bias.repeats ? 0 : i]);
  }
  return {static_cast<float>(mean), static_cast<float>(inverse)};
}

// The corrected two-pass algorithm. The first mean is off by a few roundings of the elements, which is all of the
// deviation if they are nearly equal. The differences from it are then exact, and their own mean is the correction.
inline Moments RowLayerNorm(const float* x, const float* scale, Row bias, float epsilon, float* y, size_t count) {
  const auto size = static_cast<float>(count);
  const float rough_mean = RowMean(x, count);
  const auto difference = [=](size_t i, size_t lanes) { return hn::Sub(Read(x + i, lanes), Splat(rough_mean)); };
  const double mean = rough_mean + SumAlong(count, difference) / static_cast<double>(count);
  // It is subtracted as two floats, which hold twice the digits of one.
  const auto head = static_cast<float>(mean);
  const auto tail = static_cast<float>(mean - head);
  const auto centred = [=](size_t i, size_t lanes) {
    return hn::Sub(hn::Sub(Read(x + i, lanes), Splat(head)), Splat(tail));
  };
  const float squares =
      SumAlong(count, [=](size_t i, size_t lanes) { return hn::Mul(centred(i, lanes), centred(i, lanes)); });
  const float variance = squares / size + epsilon;
  // Below this, squares that have underflowed would count.
  constexpr float kSmallestVariance = 1e-30F;
  if (!std::isfinite(variance) || variance < kSmallestVariance)
    return RowLayerNormInDouble(x, scale, bias, epsilon, y, count);

  const float inverse = 1 / std::sqrt(variance);
  ForEachVector(count, [=](size_t i, size_t lanes) {
    const Vector standard = hn::Mul(centred(i, lanes), Splat(inverse));
    Write(hn::MulAdd(standard, Read(scale + i, lanes), ReadRow(bias, i, lanes)), y + i, lanes);
  });
  return {head, inverse};
}

inline void RowRmsNorm(const float* x, const float* scale, float epsilon, float* y, size_t count) {
  double squares =
      SumAlong(count, [=](size_t i, size_t lanes) { return hn::Mul(Read(x + i, lanes), Read(x + i, lanes)); });
  // Their sum may overflow where their mean does not.
  if (std::isinf(squares)) squares = std::inner_product(x, x + count, x, 0.0);
  const float inverse = 1 / std::sqrt(static_cast<float>(squares / static_cast<double>(count)) + epsilon);
  ForEachVector(count, [=](size_t i, size_t lanes) {
    Write(hn::Mul(hn::Mul(Read(x + i, lanes), Splat(inverse)), Read(scale + i, lanes)), y + i, lanes);
  });
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
