// The kernels of bytes.hpp. dispatch.cpp includes this once for each instruction set, after requantize-inl.h.
#include <algorithm>

#include "simd/bytes.hpp"
#include "simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// Dequantises one operand of CombineBytes.
class ByteOperand {
 public:
  HWY_INLINE ByteOperand(ByteRow row, QuantizationParams params)
      : data_(row.data),
        repeats_(row.repeats),
        bits_(hn::Xor(hn::BitCast(kIntegers, Splat(kUnitExponent)), hn::Set(kIntegers, SignFlip(params.is_signed)))),
        zero_(Splat(kUnitExponent + static_cast<float>(params.zero_point ^ SignFlip(params.is_signed)))),
        scale_(Splat(params.scale)) {}

  HWY_INLINE Vector At(size_t offset, size_t count) const {
    const auto bytes = HWY_LIKELY(!repeats_) ? WidenBytes(data_ + offset, count) : hn::Set(kIntegers, *data_);
    // Adding zero keeps the compiler from fusing this product with a later sum, which would round it differently.
    return hn::MulAdd(hn::Sub(hn::BitCast(kFloats, hn::Xor(bytes, bits_)), zero_), scale_, Splat(0));
  }

 private:
  // The last bit of this float is worth 1, so a byte put into its low bits is added to it.
  static constexpr float kUnitExponent = 0x1p23F;

  const uint8_t* data_;
  bool repeats_;
  IntegerVector bits_;
  Vector zero_;
  Vector scale_;
};

HWY_FLATTEN inline void CombineByteRows(const ByteArithmetic& arithmetic, ByteRow a, ByteRow b, uint8_t* y,
                                        size_t count) {
  const ByteOperand left(a, arithmetic.a);
  const ByteOperand right(b, arithmetic.b);
  const ByteRounder round(arithmetic.y);
  const Vector scale = Splat(arithmetic.y.params.scale);
  const bool multiplies = arithmetic.multiplies;
  const auto steps = [&](size_t at, size_t lanes) {
    const Vector u = left.At(at, lanes);
    const Vector v = right.At(at, lanes);
    return hn::Div(multiplies ? hn::Mul(u, v) : hn::Add(u, v), scale);
  };
  size_t at = 0;
  for (; at + kByteLanes <= count; at += kByteLanes) {
    const auto part = [&](size_t index) { return steps(at + index * kLanes, kLanes); };
    hn::StoreU(round(part(0), part(1), part(2), part(3)), kBytes, y + at);
  }
  for (; at < count; at += kLanes) {
    const Vector last = steps(at, count - at);
    WriteBytes<kLanes>(round(last, last, last, last), y + at, count - at);
  }
}

inline void LookUpByteRow(const ByteTable& table, const uint8_t* x, uint8_t* y, size_t count) {
  // A shuffle looks in 16 entries, and 16 shuffles repay only wide vectors.
  constexpr size_t kEntries = 16;
  size_t at = 0;
  for (; kByteLanes > kEntries && at + kByteLanes <= count; at += kByteLanes) {
    const ByteVector bytes = hn::LoadU(kBytes, x + at);
    const ByteVector column = hn::And(bytes, hn::Set(kBytes, kEntries - 1));
    const ByteVector row = hn::Xor(bytes, column);
    ByteVector found = hn::Zero(kBytes);
    MORTISE_UNROLLED for (size_t first = 0; first < 256; first += kEntries) {
      const ByteVector entries = hn::TableLookupBytes(hn::LoadDup128(kBytes, table.data() + first), column);
      found = hn::IfThenElse(hn::Eq(row, hn::Set(kBytes, static_cast<uint8_t>(first))), entries, found);
    }
    hn::StoreU(found, kBytes, y + at);
  }
  for (; at < count; ++at) y[at] = table[x[at]];
}

HWY_FLATTEN inline void PoolByteLine(const Window& shared_window, const BytePool& pool, size_t line, const uint8_t* x,
                                     uint8_t* y) {
  // A copy, since a store of bytes might change anything that is reached through a reference.
  const Window window = shared_window;
  const size_t channels = pool.channels;
  const auto out_y = static_cast<int64_t>(line % window.height.output);
  const auto out_z = static_cast<int64_t>(line / window.height.output % window.depth.output);
  const auto image = static_cast<int64_t>(line / window.height.output / window.depth.output);
  const Range planes = InputTaps(window.depth, out_z);
  const Range rows = InputTaps(window.height, out_y);
  const uint8_t flip = SignFlip(pool.x.is_signed);
  const ByteRounder round(pool.y);
  for (int64_t out_x = 0; out_x < window.width.output; ++out_x, y += channels) {
    const Range columns = InputTaps(window.width, out_x);
    const auto for_each_tap = [&](const auto& visit) {
      for (int64_t i = planes.begin; i < planes.end; ++i) {
        for (int64_t j = rows.begin; j < rows.end; ++j) {
          const int64_t start = window.Pixel(image, window.depth.Source(out_z, i), window.height.Source(out_y, j), 0);
          for (int64_t k = columns.begin; k < columns.end; ++k) {
            visit(x + (start + window.width.Source(out_x, k)) * channels);
          }
        }
      }
    };
    if (pool.kind == Slide::Kind::kMax) {
      const ByteVector flips = hn::Set(kBytes, flip);
      ForEachByteVector(channels, [&](size_t at, size_t count) {
        ByteVector most = hn::Zero(kBytes);
        for_each_tap([&](const uint8_t* pixel) { most = hn::Max(most, hn::Xor(ReadBytes(pixel + at, count), flips)); });
        WriteBytes(hn::Xor(most, flips), y + at, count);
      });
      continue;
    }
    const int64_t taps = planes.size() * rows.size() * columns.size();
    const int64_t divisor = pool.kind == Slide::Kind::kMean
                                ? taps
                                : PaddedTaps(window.depth, out_z).size() * PaddedTaps(window.height, out_y).size() *
                                      PaddedTaps(window.width, out_x).size();
    ForEachVector(channels, [&](size_t at, size_t lanes) {
      IntegerVector sum = hn::Set(kIntegers, static_cast<int32_t>(-taps * (pool.x.zero_point ^ flip)));
      for_each_tap([&](const uint8_t* pixel) {
        sum = hn::Add(sum, hn::Xor(WidenBytes(pixel + at, lanes), hn::Set(kIntegers, flip)));
      });
      const Vector total = hn::Mul(hn::ConvertTo(kFloats, sum), Splat(pool.x.scale));
      const Vector mean = hn::Div(total, Splat(static_cast<float>(std::max<int64_t>(divisor, 1))));
      const Vector steps = hn::Div(mean, Splat(pool.y.params.scale));
      WriteBytes<kLanes>(round(steps, steps, steps, steps), y + at, lanes);
    });
  }
}

HWY_INLINE IntegerVector ReadZeroPoints(const RowQuantization& params, size_t at, size_t lanes) {
  const auto flip = hn::Set(kIntegers, SignFlip(params.is_signed));
  return params.zero_points != nullptr ? hn::Xor(WidenBytes(params.zero_points + at, lanes), flip) : flip;
}

inline void QuantizeEach(const float* x, const RowQuantization& params, uint8_t* y, size_t count) {
  const hn::Rebind<uint8_t, Floats> bytes;
  for (size_t at = 0; at < count; at += kLanes) {
    const size_t lanes = count - at;
    const Vector steps = hn::Div(Read(x + at, lanes), Read(params.scales + at, lanes));
    const Vector bounded = hn::IfThenZeroElse(hn::IsNaN(steps), Clamp(steps, Splat(-256), Splat(256)));
    const auto level = hn::DemoteTo(bytes, hn::Add(hn::NearestInt(bounded), ReadZeroPoints(params, at, lanes)));
    WriteBytes<kLanes>(hn::Xor(level, hn::Set(bytes, SignFlip(params.is_signed))), y + at, lanes);
  }
}

inline void DequantizeEach(const uint8_t* x, const RowQuantization& params, float* y, size_t count) {
  for (size_t at = 0; at < count; at += kLanes) {
    const size_t lanes = count - at;
    const auto level = hn::Xor(WidenBytes(x + at, lanes), hn::Set(kIntegers, SignFlip(params.is_signed)));
    const Vector steps = hn::ConvertTo(kFloats, hn::Sub(level, ReadZeroPoints(params, at, lanes)));
    Write(hn::Mul(steps, Read(params.scales + at, lanes)), y + at, lanes);
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
