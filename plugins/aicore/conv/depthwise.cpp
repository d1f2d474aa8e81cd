#include "conv/algorithm.hpp"
#include "conv/padded_taps.hpp"
#include "simd/copy.hpp"

namespace mortise::aicore {
namespace {

class DepthwiseConv final : public BandedAlgorithm {
 public:
  DepthwiseConv(const ConvShape& shape, size_t threads)
      : shape_(shape),
        team_(threads, shape.multiply_adds() + shape.window.pixels() * shape.filters.outputs * kElementWork) {}

  WeightLayout layout() const override { return DepthwiseLayout(shape_.filters); }
  bool NeedsPaddedTaps(const float* packed) const override {
    return PaddedTapsMatter(shape_.window, packed, shape_.filters.taps * shape_.filters.outputs);
  }

  void Run(ThreadPool pool, const ConvOperands& operands) const override {
    team_.ForRanges(pool, shape_.window.lines(), [&](int64_t begin, int64_t end, size_t /*member*/) {
      ConvOperands part = operands;
      part.to = operands.to.Skip(begin * line_size());
      RunLines(part, {begin, end});
    });
  }

  void RunLines(const ConvOperands& operands, Range lines) const override {
    Destination to = operands.to;
    Slide slide{.kind = Slide::Kind::kWeightedSum,
                .channels = shape_.filters.outputs,
                .x = operands.x,
                .first_pixel = operands.first_pixel,
                .weights = operands.packed,
                .bias = operands.bias};
    if (to.addend == nullptr && to.activation.is_clamp()) {
      slide.low = to.activation.low();
      slide.high = to.activation.high();
      to.activation = {};
    }
    for (int64_t line = lines.begin; line < lines.end; ++line, to = to.Skip(line_size())) {
      SlideAlongLine(shape_.window, slide, line, to.y);
      if (operands.needs_padded_taps) AddPaddedTaps(operands.packed, line, to.y);
      to.Finish(0, line_size());
    }
  }

 private:
  size_t line_size() const { return shape_.window.width.output * shape_.filters.outputs; }

  void AddPaddedTaps(const float* packed, int64_t line, float* y) const {
    const size_t channels = shape_.filters.outputs;
    ForEachPaddedTap(shape_.window, line, {0, shape_.window.width.output}, y, channels, [&](size_t tap, float* sums) {
      for (size_t channel = 0; channel < channels; ++channel) sums[channel] += 0 * packed[tap * channels + channel];
    });
  }

  ConvShape shape_;
  Team team_;
};

}  // namespace

WeightLayout DepthwiseLayout(const FilterShape& filters) {
  return {"depthwise", filters.taps * filters.outputs, [filters](const float* weights, float* packed) {
            CopyMatrix({weights, filters.taps, filters.outputs, 1, filters.taps}, packed, filters.outputs);
          }};
}

std::unique_ptr<BandedAlgorithm> MakeDepthwiseConv(const ConvShape& shape, size_t threads) {
  return std::make_unique<DepthwiseConv>(shape, threads);
}

}  // namespace mortise::aicore
