// The ways to compute a convolution of channels-last images. ops/conv.cpp chooses among them.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "chain.hpp"
#include "simd/window.hpp"

namespace mortise::aicore {

// ONNX's weights: [outputs, inputs / groups, taps].
struct FilterShape {
  size_t groups;
  size_t outputs;
  size_t group_inputs;
  size_t taps;

  size_t inputs() const { return groups * group_inputs; }
  size_t group_outputs() const { return outputs / groups; }
  size_t filter_size() const { return group_inputs * taps; }
  bool is_depthwise() const { return groups > 1 && group_inputs == 1 && outputs == groups; }
};

struct ConvShape {
  FilterShape filters;
  Window window;

  size_t multiply_adds() const { return window.pixels() * filters.outputs * filters.filter_size(); }
};

// How an algorithm wants its weights.
struct WeightLayout {
  std::string name;  // Equal names mean equal bytes, for the same weights.
  size_t size;       // In floats.
  std::function<void(const float* weights, float* packed)> pack;
};

struct ConvOperands {
  const float* x;
  const float* packed;
  const float* bias;
  // ONNX's weights, if the algorithm asked for them, and the factor by which each packed filter differs.
  const float* weights;
  const float* scale;
  // For Winograd's algorithm: what RequestGains gives, or null to count all input channels alike.
  const float* gains;
  float* scratch;
  Destination to;
  size_t first_pixel = 0;          // The index of the input pixel that x points to. It must be 0 except in RunLines.
  bool needs_padded_taps = false;  // What the algorithm's NeedsPaddedTaps says of `packed`.
};

class ConvAlgorithm {
 public:
  virtual ~ConvAlgorithm() = default;

  virtual WeightLayout layout() const = 0;
  virtual size_t scratch_size() const { return 0; }  // In floats.
  virtual bool reads_original_weights() const { return false; }
  virtual Encoding encoding() const { return Encoding::kFloat32; }
  virtual bool may_overwrite_addend() const { return false; }
  // Whether it would skip taps that matter with these weights: see padded_taps.hpp.
  virtual bool NeedsPaddedTaps(const float* /*packed*/) const { return false; }
  // Called before the first run, for set-up that an object made only for planning can skip.
  virtual void Load() {}
  virtual void Run(ThreadPool pool, const ConvOperands& operands) const = 0;
};

// An algorithm that can also compute a band of output lines from only the input lines that they need.
class BandedAlgorithm : public ConvAlgorithm {
 public:
  // Runs on the calling thread. `operands.to` points at the output of the first of `lines`.
  virtual void RunLines(const ConvOperands& operands, Range lines) const = 0;
};

// Any convolution, by im2col: the inputs under each window, a patch, are copied into a row of a matrix, and a GEMM
// multiplies that by the filters. With a 1x1 kernel and stride 1, the image is that matrix already.
std::unique_ptr<BandedAlgorithm> MakeIm2colConv(const ConvShape& shape, Encoding encoding, size_t threads);
WeightLayout Im2colLayout(const FilterShape& filters, Encoding encoding);

std::unique_ptr<BandedAlgorithm> MakeDepthwiseConv(const ConvShape& shape, size_t threads);
WeightLayout DepthwiseLayout(const FilterShape& filters);

// Along one axis, with Im2colLayout in float32 but no im2col matrix. Returns null where im2col is better.
std::unique_ptr<ConvAlgorithm> MakeOverlappedConv(const ConvShape& shape, size_t threads);

// Whether each vector of outputs spans several groups, whose inputs all fit in one vector.
bool HasNarrowGroups(const FilterShape& filters);
std::unique_ptr<ConvAlgorithm> MakeNarrowGroupsConv(const ConvShape& shape, size_t threads);
WeightLayout NarrowGroupsLayout(const FilterShape& filters);

// The distance between the matrices of two of Winograd's points. It is an odd number of cache lines, so that the points
// of a tile fall in different sets of the cache.
constexpr size_t PointStride(size_t floats) { return (DivideUp(floats, kCacheLineFloats) | 1) * kCacheLineFloats; }

// Winograd's transformed weights are up to four times as large, and reading them pays only if this many tiles use them.
inline constexpr size_t kFewestTiles = 12;
// The transforms mix all the inputs of a patch, so every output of its tile is off by some roundings of the largest.
// A tile is computed directly if that input exceeds those in one of its windows by more than this factor.
inline constexpr float kMostContrast = 16;
// With fewer channels, the transforms cost more than they save.
inline constexpr size_t kFewestWinogradChannels = 16;
// For a convolution with one group. Returns null where Winograd's algorithm does not apply, or would be slower than
// im2col in `encoding`. Winograd's algorithm itself always computes in float32. Unless `stores_transformed`, it may
// keep its weights in Im2colLayout and transform them in each launch.
std::unique_ptr<ConvAlgorithm> MakeWinogradConv(const ConvShape& shape, Encoding encoding, size_t threads,
                                                bool stores_transformed);

// The savings along one axis are smaller, so they need more channels.
inline constexpr size_t kFewestWinograd1dChannels = 32;
inline constexpr size_t kMostWinograd1dTaps = 16;
// For a convolution with one axis, one group, stride 1 and at least 3 taps. It has Im2colLayout in float32. Returns
// null if the image is too short.
std::unique_ptr<ConvAlgorithm> MakeWinograd1dConv(const ConvShape& shape, size_t threads);

}  // namespace mortise::aicore
