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
  const float* gains;  // With those weights: what RequestGains gives, or null to count all input channels alike.
  float* scratch;
  Destination to;
  size_t first_pixel = 0;  // The one at x. Only RunLines takes any other.
};

class ConvAlgorithm {
 public:
  virtual ~ConvAlgorithm() = default;

  virtual WeightLayout layout() const = 0;
  virtual size_t scratch_size() const { return 0; }  // In floats.
  virtual bool reads_original_weights() const { return false; }
  virtual Encoding encoding() const { return Encoding::kFloat32; }
  virtual bool may_overwrite_addend() const { return false; }
  // Before the first run, for work that planning has no use for.
  virtual void Load() {}
  virtual void Run(ThreadPool pool, const ConvOperands& operands) const = 0;
};

// One that can also compute part of the result, from part of the image.
class BandedAlgorithm : public ConvAlgorithm {
 public:
  // On the calling thread. The destination is that of the first line.
  virtual void RunLines(const ConvOperands& operands, Range lines) const = 0;
};

// Any convolution, as a product of its patches and its filters. With one tap and stride 1, the image is the patches.
std::unique_ptr<BandedAlgorithm> ByPatches(const ConvShape& shape, Encoding encoding, size_t threads);
WeightLayout PatchLayout(const FilterShape& filters, Encoding encoding);

std::unique_ptr<BandedAlgorithm> Depthwise(const ConvShape& shape, size_t threads);
WeightLayout DepthwiseLayout(const FilterShape& filters);

// With fewer channels, the transforms cost more than they save.
inline constexpr size_t kFewestWinogradChannels = 16;
// For one group. Null where it does not apply, or would not beat patches in that encoding. It computes in float32
// itself.
std::unique_ptr<ConvAlgorithm> ByWinograd(const ConvShape& shape, Encoding encoding, size_t threads);

}  // namespace mortise::aicore
