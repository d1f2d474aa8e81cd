// The microkernels of quantised convolutions, of which a matrix product is the case of one tap.
//
// With x unsigned, and w the weights less their zero point, each filter needs the sum of (x - x_zero) * w. A kernel
// sums x * (w + shift), where the shift brings w into the range of its encoding, and subtracts the difference.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "simd/bytes.hpp"
#include "simd/encoding.hpp"
#include "simd/isa.hpp"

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
  std::span<const uint8_t* const> windows;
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

// A row of the microkernel table.
struct Int8Kernel {
  Encoding encoding;
  Extension extension;
  // The weights whose products it sums exactly.
  int32_t lowest_weight;
  int32_t highest_weight;
  size_t tile_rows;
  size_t panel_width;
  size_t lanes;       // The last panel is as wide as its filters need, in multiples of this.
  size_t step_terms;  // What one instruction takes of a sum.
  // Puts a filter into a column of a panel that is `width` wide.
  void (*pack)(std::span<const int16_t> filter, size_t column, size_t width, uint8_t* panel);
  // Makes terms of bytes.
  void (*stage)(const uint8_t* x, uint8_t flip, size_t count, uint8_t* terms);
  void (*run)(const Int8Strip& strip);
  // Makes word i of byte i of each of TermsPerWord rows.
  void (*interleave)(const uint8_t* const* rows, uint8_t flip, size_t count, uint8_t* words);
  void (*run_depthwise)(const Int8DepthwiseLine& line);

  size_t term_size() const { return sizeof(int32_t) / TermsPerWord(encoding); }
};

// The rows that this processor can run, the fastest first. The last takes any weights without a shift.
std::span<const Int8Kernel> Int8Kernels();

// For Int8Strip::window_sums, where terms are bytes. `run_terms` leaves out those that only fill up a step.
void SumWindows(const Int8Strip& strip, size_t run_terms, int32_t* sums);

}  // namespace mortise::aicore
