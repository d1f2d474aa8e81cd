// WeighScores and RotateHeads of attention.hpp. attention.cpp includes this once for each instruction set.
#include <algorithm>
#include <array>
#include <cmath>

#include "arithmetic.hpp"
#include "simd/activation.hpp"
#include "simd/attention.hpp"

#include "simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// The whole vectors that hold a row's visible keys.
struct VectorSpan {
  explicit VectorSpan(Range keys) : begin(keys.begin / kLanes * kLanes), end(RoundUp(keys.end, kLanes)) {}

  size_t begin;
  size_t end;
};

// bias(offset, lanes) is added. Returns the largest logit.
template <class Bias>
HWY_INLINE float ScoresToLogits(float* scores, Range visible, float scale, const Bias& bias) {
  Vector largest = Splat(-kInfinity);
  const auto write = [&](Vector logits, size_t at) {
    Write(logits, scores + at);
    largest = hn::Max(largest, logits);
  };
  const auto logits_at = [&](size_t at, size_t lanes) {
    return hn::MulAdd(Read(scores + at), Splat(scale), bias(at, lanes));
  };
  const auto begin = static_cast<size_t>(visible.begin);
  const auto end = static_cast<size_t>(visible.end);
  const auto write_edge = [&](size_t at) {
    const auto shown = hn::AndNot(hn::FirstN(kFloats, std::max(begin, at) - at), hn::FirstN(kFloats, end - at));
    write(hn::IfThenElse(shown, logits_at(at, end - at), Splat(-kInfinity)), at);
  };
  if (begin % kLanes != 0) write_edge(VectorSpan(visible).begin);
  size_t at = RoundUp(begin, kLanes);
  for (; at + kLanes <= end; at += kLanes) write(logits_at(at, kLanes), at);
  if (at < end) write_edge(at);
  return hn::ReduceMax(kFloats, largest);
}

HWY_INLINE float WriteLogitsOfRow(const ScoreTile& tile, size_t row) {
  const auto write = [&](const auto& bias) {
    return ScoresToLogits(tile.scores + row * tile.stride, tile.visible[row], tile.scale, bias);
  };
  if (tile.flags != nullptr) {
    return write([flags = tile.flags + row * tile.bias.stride, repeats = tile.bias.repeats](size_t at, size_t lanes) {
      const hn::Rebind<uint8_t, Floats> bytes;
      const auto given = repeats ? hn::Set(bytes, *flags) : hn::LoadN(bytes, flags + at, lanes);
      const auto is_hidden = hn::Eq(hn::PromoteTo(kIntegers, given), hn::Zero(kIntegers));
      return hn::IfThenElseZero(hn::RebindMask(kFloats, is_hidden), Splat(-kInfinity));
    });
  }
  const float* const bias = tile.bias.data != nullptr ? tile.bias.data + row * tile.bias.stride : nullptr;
  if (bias != nullptr && !tile.bias.repeats) {
    return write([bias](size_t at, size_t lanes) { return Read(bias + at, lanes); });
  }
  return write([same = Splat(bias != nullptr ? *bias : 0)](size_t /*at*/, size_t /*lanes*/) { return same; });
}

// Each step must wait for a reduction across the row in the step before. To hide that latency, several rows go through
// each step together.
HWY_FLATTEN inline void ScoresToWeights(const ScoreTile& tile) {
  constexpr size_t kTogether = 8;
  for (size_t first = 0; first < tile.rows; first += kTogether) {
    const size_t end = std::min(first + kTogether, tile.rows);
    std::array<float, kTogether> largest{};
    std::array<float, kTogether> earlier{};  // The part of each sum that is from the earlier keys.
    for (size_t row = first; row < end; ++row) largest[row - first] = WriteLogitsOfRow(tile, row);

    for (size_t row = first; row < end; ++row) {
      RunningSoftmax& running = tile.running[row];
      const float top = std::max(running.largest, largest[row - first]);
      // While every key is masked, there is nothing to subtract.
      const Vector origin = Splat(top == -kInfinity ? 0 : top);
      float* const scores = tile.scores + row * tile.stride;
      const VectorSpan span(tile.visible[row]);
      Vector sum = Splat(0);
      for (size_t at = span.begin; at < span.end; at += kLanes) {
        const Vector exponential = ExpOfNegative(hn::Sub(Read(scores + at), origin));
        Write(exponential, scores + at);
        sum = hn::Add(sum, exponential);
      }
      const float decay = running.sum == 0 ? 0 : hn::GetLane(ExpOfNegative(hn::Sub(Splat(running.largest), origin)));
      earlier[row - first] = running.sum * decay;
      running = {top, earlier[row - first] + hn::ReduceSum(kFloats, sum)};
    }

    for (size_t row = first; row < end; ++row) {
      const float sum = tile.running[row].sum;
      const bool has_weights = sum != 0 && !(tile.zero_if_nan && std::isnan(sum));
      float* const scores = tile.scores + row * tile.stride;
      const VectorSpan span(has_weights ? tile.visible[row] : Range{0, 0});
      const Vector factor = Splat(1 / sum);
      for (size_t at = 0, keys = tile.keys; at < keys; at += kLanes) {
        Write(at >= span.begin && at < span.end ? hn::Mul(Read(scores + at), factor) : Splat(0), scores + at);
      }
      const Vector share = Splat(has_weights ? earlier[row - first] / sum : 0);
      ForEachVector(tile.y_columns, [share, y = tile.y + row * tile.y_stride](size_t at, size_t lanes) {
        Write(hn::Mul(Read(y + at, lanes), share), y + at, lanes);
      });
    }
  }
}

inline void RotateRows(const Rotation& rotation, const StridedMatrix& heads, float* y, size_t y_stride) {
  const size_t pairs = rotation.pairs;
  const float* x = heads.data;
  for (size_t head = 0; head < heads.rows; ++head, x += heads.row_stride, y += y_stride) {
    ForEachVector(pairs, [&](size_t at, size_t lanes) {
      const Vector cosines = Read(rotation.cosines + at, lanes);
      const Vector sines = Read(rotation.sines + at, lanes);
      const auto turn = [&](Vector a, Vector b) {
        return std::array{hn::NegMulAdd(sines, b, hn::Mul(cosines, a)), hn::MulAdd(sines, a, hn::Mul(cosines, b))};
      };
      if (!rotation.is_interleaved) {
        const auto [a, b] = turn(Read(x + at, lanes), Read(x + pairs + at, lanes));
        Write(a, y + at, lanes);
        return Write(b, y + pairs + at, lanes);
      }
      const size_t second = std::min(2 * lanes, kLanes);  // Where the second vector of these pairs starts.
      const Vector low = Read(x + 2 * at, second);
      const Vector high = Read(x + 2 * at + second, 2 * lanes - second);
      const auto [a, b] = turn(hn::ConcatEven(kFloats, high, low), hn::ConcatOdd(kFloats, high, low));
      Write(hn::InterleaveWholeLower(kFloats, a, b), y + 2 * at, second);
      Write(hn::InterleaveWholeUpper(kFloats, a, b), y + 2 * at + second, 2 * lanes - second);
    });
    std::copy(x + 2 * pairs, x + heads.columns, y + 2 * pairs);
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
