// The operands of the microkernels of quantised convolutions, of which a matrix product is the case of one tap.
//
// With x unsigned, and w the weights less their zero point, each filter needs the sum of (x - x_zero) * w. A kernel
// sums x * (w + shift), where the shift brings w into the range of its encoding, and subtracts the difference.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "simd/bytes.hpp"
#include "simd/microkernel.hpp"

namespace mortise::aicore {

// A kernel may read this many numbers past the last filter's, and this many bytes past a staged image.
inline constexpr size_t kInt8Slack = 64;

// What turns the sums of some filters into results.
struct Requantization {
  enum class Result { kBytes, kInt32, kFloat32 };

  const int32_t* biases;
  const int32_t* weight_sums;
  const int32_t* shifts;
  // These two map a sum to steps of the output, or to a float32 result.
  const float* factors;
  const float* offsets;
  int32_t x_zero;
  Result result;
  ByteOutput output;

  size_t result_size() const { return result == Result::kBytes ? 1 : sizeof(int32_t); }
  Requantization From(size_t filter) const {
    return {biases + filter, weight_sums + filter, shifts + filter, factors + filter, offsets + filter, x_zero, result,
            output};
  }
};

// Some pixels by one panel of filters. The image is read in place: each window is the same runs of neighbouring terms,
// at fixed distances from its start. Distances and strides count bytes.
struct Int8Strip {
  std::span<const uint8_t* const> windows;  // In rising order.
  size_t window_step;                       // The distance between neighbours on a line.
  std::span<const size_t> runs;
  size_t run_size;             // A whole number of steps. Terms that only fill up a step meet weights of zero.
  const int32_t* window_sums;  // Null if no filter is shifted.
  const uint8_t* panel;
  const uint8_t* next_panel;  // To be fetched into cache meanwhile.
  size_t filters;
  Requantization requantization;
  uint8_t* y;
  size_t y_stride;
};

// One line of a depthwise convolution, whose input is words that `interleave` made. Its panels are one vector wide.
struct Int8DepthwiseLine {
  const uint8_t* words;
  std::span<const size_t> taps;  // The distance of each word of a window from its first.
  size_t window_stride;
  size_t pixels;
  size_t channels;
  const uint8_t* panels;
  Requantization requantization;
  uint8_t* y;
};

// For Int8Strip::window_sums, where terms are bytes. `run_terms` leaves out those that only fill up a step.
void SumWindows(const Int8Strip& strip, size_t run_terms, int32_t* sums);

}  // namespace mortise::aicore
