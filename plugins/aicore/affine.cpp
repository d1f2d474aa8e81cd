#include "affine.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "mortise/broadcast.hpp"

namespace mortise::aicore {
namespace {

Value ConstantOf(Node arithmetic) { return arithmetic.Input(arithmetic.Input(1).is_constant() ? 1 : 0); }

struct Line {
  double scale = 1;
  double shift = 0;
};

Line LineOf(Node node, size_t channel, bool is_centred) {
  if (node.Is("BatchNormalization")) {
    const auto parameter = [&](size_t input) -> double { return node.Input(input).data<float>()[channel]; };
    const double factor = parameter(1) / std::sqrt(parameter(4) + node.FloatAttr("epsilon"));
    return {factor, parameter(2) - (is_centred ? 0 : parameter(3) * factor)};
  }
  const Value constant = ConstantOf(node);
  const double number = constant.data<float>()[constant.size() > 1 ? channel : 0];
  if (node.Is("Mul") || node.Is("Div")) return {node.Is("Mul") ? number : 1 / number, 0};
  return {1, node.Is("Add") ? number : -number};
}

int64_t OutputChannelsOf(Node head) {
  return head.Is("ConvTranspose") ? head.Input(1).dim(1) * head.IntAttr("group") : head.Input(1).dim(0);
}

// Only shapes decide, since a loaded task no longer has the constants' data.
bool ScalesAndShiftsChannels(Node head, Node node) {
  if (node.Is("BatchNormalization")) return node.Input(1).dim(0) == OutputChannelsOf(head);
  const int rank = head.Input(head.Is("BatchNormalization") ? 0 : 1).rank();
  if (rank < 2) return false;
  Shape per_channel(rank, 1);
  per_channel[1] = OutputChannelsOf(head);
  const Value constant = ConstantOf(node);
  return constant.is_constant() && BroadcastsTo(constant.dims(), per_channel);
}

// It is NaN if any factor is.
double LargestFactor(Node node, size_t channels) {
  double largest = 0;
  for (size_t channel = 0; channel < channels; ++channel) {
    const double factor = std::abs(LineOf(node, channel, /*is_centred=*/false).scale);
    if (std::isnan(factor)) return factor;
    largest = std::max(largest, factor);
  }
  return largest;
}

// The factors are multiplied into the weights, which must stay finite. The nodes before the last have passed already.
bool MayFoldInto(Node head, const std::vector<Node>& nodes) {
  constexpr double kLargestScale = 0x1p60;
  double scale = 1;
  for (const Node node : nodes) scale *= LargestFactor(node, OutputChannelsOf(head));
  return scale <= kLargestScale && !(nodes.back().Is("BatchNormalization") && NeedsCentring(nodes.back()));
}

}  // namespace

Pattern AffineNodes(const std::string& stage) {
  // Far more than any model has, since the groups in compiled files of release 1.0 had no limit.
  constexpr size_t kMostAffineNodes = 256;
  const std::string head = stage + "head";
  const std::string affine = stage + "affine";
  return Repeated(Pattern({"Add", "BatchNormalization", "Div", "Mul", "Sub"})
                      .As(affine)
                      .If([=](Node node, const Match& match) { return ScalesAndShiftsChannels(match[head], node); })
                      .OnlyWhen([=](Node, const Match& match) { return MayFoldInto(match[head], match.All(affine)); }),
                  kMostAffineNodes);
}

bool NeedsCentring(Node batch_norm) {
  constexpr float kMostDeviations = 64;
  const float epsilon = batch_norm.FloatAttr("epsilon");
  const auto is_near_zero = [&](float mean, float variance) {
    return std::abs(mean) <= kMostDeviations * std::sqrt(variance + epsilon);
  };
  return !std::ranges::equal(batch_norm.Input(3).elements<float>(), batch_norm.Input(4).elements<float>(),
                             is_near_zero);
}

ChannelAffine::ChannelAffine(const std::vector<Node>& nodes, size_t channels, bool is_centred) {
  for (size_t channel = 0; channel < channels; ++channel) {
    Line whole;
    for (const Node node : nodes) {
      const Line next = LineOf(node, channel, is_centred && node == nodes[0]);
      whole = {whole.scale * next.scale, (whole.shift == 0 ? 0 : whole.shift * next.scale) + next.shift};
    }
    scale.push_back(static_cast<float>(whole.scale));
    shift.push_back(static_cast<float>(whole.shift));
  }
}

std::string ChannelAffineKey(const std::vector<Node>& nodes) {
  std::string key = "affine";
  for (const Node node : nodes) {
    key += StrCat(" ", node.op_type(), " ", std::bit_cast<uint32_t>(node.FloatAttr("epsilon", 0)));
    for (size_t i = 0; i < node.input_count(); ++i) {
      if (node.Input(i).is_constant()) key += StrCat(" ", node.Input(i).id());
    }
  }
  return key;
}

}  // namespace mortise::aicore
