// Convolution with groups narrower than a vector, which as GEMMs would leave most lanes idle. A depthwise convolution
// with a channel multiplier is one of them.
#include "simd/narrow_groups.hpp"

#include <algorithm>
#include <vector>

#include "conv/algorithm.hpp"
#include "conv/padded_taps.hpp"

namespace mortise::aicore {
namespace {

size_t FirstInputOf(const FilterShape& filters, size_t output) {
  return std::min(output, filters.outputs - 1) / filters.group_outputs() * filters.group_inputs;
}

size_t PackedFloats(const FilterShape& filters) {
  return RoundUp(filters.outputs, VectorWidth()) * filters.filter_size();
}

size_t PackedIndex(const FilterShape& filters, size_t lanes, size_t output, size_t input, size_t tap) {
  return (output / lanes * filters.filter_size() + tap * filters.group_inputs + input) * lanes + output % lanes;
}

class NarrowGroupsConv final : public ConvAlgorithm {
 public:
  NarrowGroupsConv(const ConvShape& shape, size_t threads)
      : filters_(shape.filters),
        window_(shape.window),
        team_(threads, shape.multiply_adds() + window_.pixels() * filters_.outputs * kElementWork) {}

  WeightLayout layout() const override { return NarrowGroupsLayout(filters_); }
  bool NeedsPaddedTaps(const float* packed) const override {
    return PaddedTapsMatter(window_, packed, PackedFloats(filters_));
  }

  void Load() override {
    for (size_t output = 0; output < RoundUp(filters_.outputs, VectorWidth()); ++output) {
      first_inputs_.push_back(static_cast<int32_t>(FirstInputOf(filters_, output)));
    }
  }

  void Run(ThreadPool pool, const ConvOperands& operands) const override {
    const NarrowGroups conv{filters_.inputs(), filters_.outputs, filters_.group_inputs, first_inputs_.data(),
                            operands.x,        operands.packed,  operands.bias};
    const int64_t width = window_.width.output;
    const size_t segments = DivideUp(width, kSegmentPixels);
    team_.ForEach(pool, window_.lines() * segments, [&](size_t item, size_t /*member*/) {
      const size_t line = item / segments;
      const auto begin = static_cast<int64_t>(item % segments) * kSegmentPixels;
      const Range pixels{begin, std::min(begin + kSegmentPixels, width)};
      const Destination to = operands.to.Skip((line * width + begin) * filters_.outputs);
      ConvolveNarrowGroups(window_, conv, line, pixels, to.y);
      if (operands.needs_padded_taps) AddPaddedTaps(operands.packed, line, pixels, to.y);
      to.Finish(0, pixels.size() * filters_.outputs);
    });
  }

 private:
  // Long lines are cut, so that threads can share them and the activation finds its input in cache.
  static constexpr int64_t kSegmentPixels = 96;

  void AddPaddedTaps(const float* packed, size_t line, Range pixels, float* y) const {
    const size_t lanes = VectorWidth();
    ForEachPaddedTap(window_, line, pixels, y, filters_.outputs, [&](size_t tap, float* sums) {
      for (size_t output = 0; output < filters_.outputs; ++output) {
        for (size_t input = 0; input < filters_.group_inputs; ++input)
          sums[output] += 0 * packed[PackedIndex(filters_, lanes, output, input, tap)];
      }
    });
  }

  FilterShape filters_;
  Window window_;
  Team team_;
  std::vector<int32_t> first_inputs_;
};

}  // namespace

bool HasNarrowGroups(const FilterShape& filters) {
  const size_t lanes = VectorWidth();
  if (filters.groups == 1 || filters.is_depthwise() || 2 * filters.group_outputs() > lanes) return false;
  for (size_t output = 0; output < filters.outputs; output += lanes) {
    const size_t end = FirstInputOf(filters, output + lanes - 1) + filters.group_inputs;
    if (end - FirstInputOf(filters, output) > lanes) return false;
  }
  return true;
}

WeightLayout NarrowGroupsLayout(const FilterShape& filters) {
  const size_t lanes = VectorWidth();
  const size_t size = PackedFloats(filters);
  return {"narrow groups", size, [=](const float* weights, float* packed) {
            std::fill_n(packed, size, 0.0F);
            for (size_t output = 0; output < filters.outputs; ++output) {
              for (size_t input = 0; input < filters.group_inputs; ++input) {
                for (size_t tap = 0; tap < filters.taps; ++tap) {
                  packed[PackedIndex(filters, lanes, output, input, tap)] = *weights++;
                }
              }
            }
          }};
}

std::unique_ptr<ConvAlgorithm> MakeNarrowGroupsConv(const ConvShape& shape, size_t threads) {
  return std::make_unique<NarrowGroupsConv>(shape, threads);
}

}  // namespace mortise::aicore
