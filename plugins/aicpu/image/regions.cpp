// Pooling of regions of interest into a grid of bins.
#include <algorithm>
#include <cmath>
#include <vector>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "image/taps.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

int64_t ImageIndex(double index, int64_t batch) {
  if (index >= 0 && index < static_cast<double>(batch)) return static_cast<int64_t>(index);
  Fail("batch index ", std::llrint(index), " is out of range for ", batch, " images");
}

// One axis of a region, cut into bins, of which each is sampled at evenly spaced points.
struct SampledAxis {
  SampledAxis(Node node, double low, double high, int64_t bins, int64_t size) : taps(bins) {
    enum class Alignment { kOutputHalfPixel, kHalfPixel };
    const bool is_shifted = Choice<Alignment>(node, "coordinate_transformation_mode",
                                              {"output_half_pixel", "half_pixel"}) == Alignment::kHalfPixel;
    const double scale = node.FloatAttr("spatial_scale");
    const double start = low * scale - (is_shifted ? 0.5 : 0);
    const double extent = is_shifted ? (high - low) * scale : std::max((high - low) * scale, 1.0);
    const double bin_extent = extent / static_cast<double>(bins);
    const int64_t ratio = node.IntAttr("sampling_ratio");
    samples = ratio > 0 ? static_cast<double>(ratio) : std::max(std::ceil(bin_extent), 0.0);
    if (!std::isfinite(extent) || samples > 0x1p24) Fail("a region from ", low, " to ", high, " is too large");

    for (int64_t bin = 0; bin < bins; ++bin) {
      for (int64_t i = 0; i < std::llrint(samples); ++i) {
        const double at = start + bin_extent * (static_cast<double>(bin) + (static_cast<double>(i) + 0.5) / samples);
        // Up to a pixel outside the image counts as its edge, and anything further as zero.
        if (at < -1 || at > static_cast<double>(size)) continue;
        for (const Tap& tap : Filter().At(std::clamp(at, 0.0, static_cast<double>(size - 1)))) taps[bin].push_back(tap);
      }
    }
  }

  std::vector<Taps> taps;  // For each bin, the taps of all its samples.
  double samples;          // Per bin.
};

// The pixels from `begin` up to `end`.
struct Bin {
  int64_t begin;
  int64_t end;
};

Bin WholePixelBin(float low, float high, int64_t bin, int64_t bins, int64_t size) {
  const float start = std::round(low);
  const float extent = std::max(std::round(high) - start + 1, 1.0F) / static_cast<float>(bins);
  const auto clamp = [&](float pixel) { return std::clamp<int64_t>(std::llrint(start + pixel), 0, size); };
  return {clamp(std::floor(extent * static_cast<float>(bin))), clamp(std::ceil(extent * static_cast<float>(bin + 1)))};
}

}  // namespace

void RoiAlign(const KernelContext& context) {
  enum class Mode { kAverage, kMax };
  const Node node = context.node();
  const auto mode = Choice<Mode>(node, "mode", {"avg", "max"});
  const Value input = context.Input(0);
  const Elements<double> images(context.Input(2));
  ExpectRank(input, "X", 4);
  ExpectDims(context.Input(1), "rois", {images.size(), 4});
  const int64_t channels = input.dim(1);
  const int64_t pixels = input.dim(2) * input.dim(3);
  const int64_t rows = node.IntAttr("output_height");
  const int64_t columns = node.IntAttr("output_width");
  ExpectPositive(std::min(rows, columns), "the output's height or width");
  ExpectPositive(pixels, "the number of pixels");

  const Elements<double> x(input);
  const Elements<double> boxes(context.Input(1));
  const OutputElements<double> y(context.Output(0, Ints{images.size(), channels, rows, columns}));
  for (int64_t region = 0; region < images.size(); ++region) {
    const double* image = x.data() + ImageIndex(images[region], input.dim(0)) * channels * pixels;
    const SampledAxis across(node, boxes[4 * region], boxes[4 * region + 2], columns, input.dim(3));
    const SampledAxis down(node, boxes[4 * region + 1], boxes[4 * region + 3], rows, input.dim(2));
    for (int64_t bin = 0; bin < rows * columns; ++bin) {
      const Taps taps = Cross(down.taps[bin / columns], across.taps[bin % columns], input.dim(3));
      // ONNX takes the maximum of the weighted pixels, not of the samples. Taps that were left out are zeros.
      const bool has_zeros = taps.empty() || static_cast<double>(taps.size()) < 4 * down.samples * across.samples;
      for (int64_t channel = 0; channel < channels; ++channel) {
        const double* plane = image + channel * pixels;
        double& pooled = y[(region * channels + channel) * rows * columns + bin];
        if (mode == Mode::kAverage) {
          pooled = Sample(plane, taps) / std::max(down.samples * across.samples, 1.0);
        } else {
          pooled = has_zeros ? 0 : -HUGE_VAL;
          for (const Tap& tap : taps) pooled = std::max(pooled, tap.weight * plane[tap.index]);
        }
      }
    }
  }
}

void MaxRoiPool(const KernelContext& context) {
  const Value input = context.Input(0);
  ExpectRank(input, "X", 4);
  ExpectRank(context.Input(1), "rois", 2);
  const int64_t regions = context.Input(1).dim(0);
  ExpectDims(context.Input(1), "rois", {regions, 5});
  const Ints bins = PerAxis(context.node(), "pooled_shape", 2, 0);
  ExpectPositive(std::min(bins[0], bins[1]), "a size in pooled_shape");
  const float scale = context.node().FloatAttr("spatial_scale");

  const Elements<double> x(input);
  const Elements<float> boxes(context.Input(1));
  const OutputElements<double> y(context.Output(0, Ints{regions, input.dim(1), bins[0], bins[1]}));
  for (int64_t i = 0; i < y.size(); ++i) {
    const Ints at = Unravel(i, y.dims());
    const float* box = boxes.data() + 5 * at[0];
    const int64_t plane = ImageIndex(box[0], input.dim(0)) * input.dim(1) + at[1];
    const Bin down = WholePixelBin(box[2] * scale, box[4] * scale, at[2], bins[0], input.dim(2));
    const Bin across = WholePixelBin(box[1] * scale, box[3] * scale, at[3], bins[1], input.dim(3));
    y[i] = down.begin < down.end && across.begin < across.end ? -HUGE_VAL : 0;
    for (int64_t row = down.begin; row < down.end; ++row) {
      const double* pixels = x.data() + (plane * input.dim(2) + row) * input.dim(3);
      for (int64_t column = across.begin; column < across.end; ++column) y[i] = kLarger(y[i], pixels[column]);
    }
  }
}

}  // namespace mortise::aicpu
