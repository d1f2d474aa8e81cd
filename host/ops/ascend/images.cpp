#include "ops/ascend/images.hpp"

#include <ranges>

#include "base/error.hpp"
#include "ops/ascend/formats.hpp"
#include "ops/ascend/layouts.hpp"

namespace mortise::host::ascend {
namespace {

int32_t ChannelsFirstLike(int32_t format) {
  return AxisLetters(format).size() == 5 ? ParseFormat("NCDHW") : kFormatNchw;
}

Shape AxesBetween(int64_t begin, int64_t end) { return std::ranges::to<Shape>(std::views::iota(begin, end)); }

Wire AlongChannels(const Call& call, const Wire& list) {
  return HasChannelsLast(call) ? list : Trailed(list, RankOf(call.inputs[0]) - 2);
}

}  // namespace

int32_t ImageFormat(const Call& call) { return call.Format("data_format"); }
bool HasChannelsLast(const Call& call) { return AxisLetters(ImageFormat(call)).ends_with('C'); }

int32_t FormatOr(const SingleOpTensorDesc& desc, int32_t fallback) {
  return AxisLetters(desc.format).size() == AxisLetters(fallback).size() ? desc.format : fallback;
}

Wire AsChannelsFirst(const Wire& x, int32_t format) {
  return Transposed(Reordered(x, format, ChannelsFirstLike(format)), AxesBetween(0, std::ssize(AxisLetters(format))));
}

Wires AsDeclared(const Call& call, const Wire& channels_first) {
  const int32_t image = ImageFormat(call);
  return {Reordered(channels_first, ChannelsFirstLike(image), FormatOr(call.entry.outputs[0], image))};
}

Wire InOutputOrder(const Call& call, const Wire& y) {
  const int32_t given = call.entry.inputs[0].format;
  const int64_t rank = std::ssize(AxisLetters(given));
  return rank > 0 && y.has_rank(rank) ? Reordered(y, given, FormatOr(call.entry.outputs[0], given)) : y;
}

Shape SpatialOf(const Call& call, std::string_view attribute, int64_t lowest) {
  const std::string_view letters = AxisLetters(ImageFormat(call));
  const Shape& all = call.Ints(attribute, letters.size(), lowest);
  Shape spatial;
  for (const char letter : {'D', 'H', 'W'}) {
    if (letters.contains(letter)) spatial.push_back(all[letters.find(letter)]);
  }
  return spatial;
}

Attribute Pads(const Call& call, std::string_view attribute) {
  const size_t spatial_axes = AxisLetters(ImageFormat(call)).size() - 2;
  return IntsAttr("pads", *Deinterleaved(Sizes(call.Ints(attribute, 2 * spatial_axes, 0))).known());
}

Sizes SpatialAxes(const Call& call) {
  const Wire& x = call.inputs[0];
  if (RankOf(x) < 3) Reject("the input is ", ToString(x.type), "; wanted a batch, channels and at least one more axis");
  return Sizes(HasChannelsLast(call) ? AxesBetween(1, RankOf(x) - 1) : AxesBetween(2, RankOf(x)));
}

Wire PerChannel(const Call& call, const Wire& values, std::string_view name) {
  const Wire& x = call.inputs[0];
  const Sizes channels = DimOf(x, HasChannelsLast(call) || x.has_rank(1) ? -1 : 1);
  const std::optional<int64_t> count = DimsOf(values).Product().single();
  if (count && channels.single() && count != channels.single()) {
    Reject(name, " has ", *count, " elements; wanted one for each of the ", *channels.single(), " channels of ",
           ToString(x.type), " in ", FormatName(ImageFormat(call)));
  }
  return AlongChannels(call, Reshaped(values, {channels}));
}

Wire SharedOrPerChannel(const Call& call, const Wire& values, std::string_view name) {
  const Sizes count = DimsOf(values).Product();
  if (count.single() == 1) return Reshaped(values, {});
  // If only a run can tell which it is, broadcasting checks the number.
  return count.single() ? PerChannel(call, values, name) : AlongChannels(call, Reshaped(values, {count}));
}

}  // namespace mortise::host::ascend
