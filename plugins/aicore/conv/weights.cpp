#include "conv/weights.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>

#include "conv/padding.hpp"
#include "ops/window.hpp"

namespace mortise::aicore {
namespace {

bool IsZero(float weight) { return weight == 0; }

bool HasOneSign(std::span<const float> filter) {
  return std::ranges::any_of(filter, [](float weight) { return weight < 0; }) !=
         std::ranges::any_of(filter, [](float weight) { return weight > 0; });
}

// Whether a filter that reads anything leaves out a whole tap, or half of the channels.
bool SkipsInputs(std::span<const float> filter, size_t taps) {
  if (std::ranges::all_of(filter, IsZero)) return false;
  for (size_t tap = 0; tap < taps; ++tap) {
    if (std::ranges::all_of(filter.subspan(tap) | std::views::stride(taps), IsZero)) return true;
  }
  const auto is_skipped = [](const auto& channel) { return std::ranges::all_of(channel, IsZero); };
  const auto channels = filter | std::views::chunk(taps);
  return 2 * std::ranges::count_if(channels, is_skipped) >= std::ssize(channels);
}

}  // namespace

FilterShape FiltersOf(Node conv) {
  const Dims dims = conv.Input(1).dims();
  return {static_cast<size_t>(conv.IntAttr("group")), static_cast<size_t>(dims[0]), static_cast<size_t>(dims[1]),
          ElementCount(dims.subspan(2))};
}

ConvShape ShapeOf(const Chain& chain) {
  const FilterShape filters = FiltersOf(chain.head);
  std::vector<WindowAxis> axes = SlidingWindow(chain.head).axes();
  if (chain.pad) FoldIntoWindow(chain.pad, axes);
  if (const Value x = chain.head.Input(0); !std::cmp_equal(x.dim(1), filters.inputs())) {
    Fail("the input has shape ", x.dims(), "; the weights are for ", filters.inputs(), " channels");
  }
  return {filters, WindowOf(chain.head, axes)};
}

bool MaySuitWinograd(Node conv) {
  const FilterShape filters = FiltersOf(conv);
  const auto is_one = [](int64_t step) { return step == 1; };
  return filters.taps == 9 && filters.groups == 1 &&
         std::min(filters.inputs(), filters.outputs) >= kFewestWinogradChannels &&
         std::ranges::all_of(conv.IntsAttr("strides"), is_one) &&
         std::ranges::all_of(conv.IntsAttr("dilations"), is_one);
}

bool WeightsAllowWinograd(Node conv) {
  const FilterShape filters = FiltersOf(conv);
  const Span<const float> weights = conv.Input(1).elements<float>();
  return std::ranges::none_of(
      std::span(weights.data(), weights.size()) | std::views::chunk(filters.filter_size()),
      [&](std::span<const float> filter) { return HasOneSign(filter) || SkipsInputs(filter, filters.taps); });
}

WeightLayout FixedLayout(Node conv, Encoding encoding) {
  const FilterShape filters = FiltersOf(conv);
  return filters.is_depthwise() ? DepthwiseLayout(filters) : Im2colLayout(filters, encoding);
}

void RequestBias(const Chain& chain, const Writer& writer) {
  const Value bias = chain.head.Input(2);
  const size_t outputs = chain.head.Input(1).dim(0);
  const std::string key =
      StrCat("bias ", outputs, " ", bias ? StrCat(bias.id()) : "none", " ", ChannelAffineKey(chain.affine));
  writer.RequestConstant(key, 2 * outputs * sizeof(float), [&](void* memory) {
    auto* shift = static_cast<float*>(memory);
    float* scale = shift + outputs;
    const ChannelAffine affine(chain.affine, outputs);
    for (size_t i = 0; i < outputs; ++i) {
      scale[i] = affine.scale[i];
      shift[i] = (bias ? bias.data<float>()[i] * scale[i] : 0) + affine.shift[i];
    }
  });
}

void RequestGains(const Chain& chain, const Writer& writer) {
  const Value weights = chain.head.Input(1);
  const FilterShape filters = FiltersOf(chain.head);
  const std::string key = StrCat("gains ", weights.id(), " ", ChannelAffineKey(chain.affine));
  writer.RequestConstant(key, filters.inputs() * sizeof(float), [&](void* memory) {
    std::vector<float> by_weight(filters.filter_size());
    const float* weight = weights.data<float>();
    for (const float scale : ChannelAffine(chain.affine, filters.outputs).scale) {
      for (float& gain : by_weight) gain = std::max(gain, std::abs(*weight++ * scale));
    }
    std::ranges::transform(by_weight | std::views::chunk(filters.taps), static_cast<float*>(memory),
                           [](const auto& taps) { return std::ranges::max(taps); });
  });
}

void RequestWeights(const Chain& chain, const WeightLayout& layout, const Writer& writer) {
  const Value weights = chain.head.Input(1);
  const std::string key = StrCat("filters ", weights.id(), " ", layout.name, " ", ChannelAffineKey(chain.affine));
  writer.RequestConstant(key, layout.size * sizeof(float), [&](void* memory) {
    if (chain.affine.empty()) return layout.pack(weights.data<float>(), static_cast<float*>(memory));
    const size_t size = FiltersOf(chain.head).filter_size();
    std::vector<float> scaled(weights.size());
    for (size_t at = 0; const float& scale : ChannelAffine(chain.affine, weights.dim(0)).scale) {
      Combine(Arithmetic::kMul, {weights.data<float>() + at}, {&scale, true}, {}, &scaled[at], size);
      at += size;
    }
    layout.pack(scaled.data(), static_cast<float*>(memory));
  });
}

}  // namespace mortise::aicore
