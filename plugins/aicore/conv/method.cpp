#include "conv/method.hpp"

#include <algorithm>

#include "conv/weights.hpp"
#include "ops/ops.hpp"

namespace mortise::aicore {
namespace {

bool HasRecordedMethod(Node node) { return node.compiled().size() > sizeof(Encoding); }

bool MaySuitWinograd1d(Node conv) {
  const FilterShape filters = FiltersOf(conv);
  return filters.groups == 1 && filters.taps >= 3 && filters.taps <= kMostWinograd1dTaps &&
         std::min(filters.inputs(), filters.outputs) >= kFewestWinograd1dChannels &&
         std::ranges::all_of(conv.IntsAttr("strides"), [](int64_t stride) { return stride == 1; });
}

}  // namespace

ConvMethod ChooseMethod(Node conv, const Settings& settings) {
  const FilterShape filters = FiltersOf(conv);
  if (filters.is_depthwise()) return ConvMethod::kPlain;
  // In any precision, since a GEMM for each group would leave most of every instruction unused.
  if (HasNarrowGroups(filters)) return ConvMethod::kNarrowGroups;
  if (conv.Input(1).rank() == 3) {
    // Of the direct algorithms, only im2col has the lower precisions.
    if (settings.encoding != Encoding::kFloat32) return ConvMethod::kPlain;
    const bool suits = settings.winograd && MaySuitWinograd1d(conv) && WeightsAllowWinograd(conv);
    return suits ? ConvMethod::kWinograd1d : ConvMethod::kOverlapped;
  }
  const bool suits = settings.winograd && MaySuitWinograd(conv) && WeightsAllowWinograd(conv);
  return suits ? ConvMethod::kWinograd : ConvMethod::kPlain;
}

void RecordMethod(ConvMethod method, const Writer& writer) { writer.Write(AsBytes(Span(&method, 1))); }

ConvMethod MethodOf(Node node, Node conv) {
  if (HasRecordedMethod(node)) return ByteReader(node.compiled().substr(sizeof(Encoding))).Get<ConvMethod>();
  return HasFixedWeights(conv) && MaySuitWinograd(conv) ? ConvMethod::kStoredWinograd : ConvMethod::kPlain;
}

bool MustAvoidWinograd(Node node) {
  if (HasRecordedMethod(node)) return false;
  const Node conv = ConvChainOf(node).head;
  return MethodOf(node, conv) == ConvMethod::kStoredWinograd && !WeightsAllowWinograd(conv);
}

std::unique_ptr<ConvAlgorithm> ChooseAlgorithm(ConvMethod method, const ConvShape& shape, const Settings& settings) {
  if (shape.filters.is_depthwise()) return MakeDepthwiseConv(shape, settings.threads);
  std::unique_ptr<ConvAlgorithm> algorithm;
  switch (method) {
    case ConvMethod::kPlain:
      break;
    case ConvMethod::kWinograd:
    case ConvMethod::kStoredWinograd:
      if (settings.winograd)
        algorithm = MakeWinogradConv(shape, settings.encoding, settings.threads, method == ConvMethod::kStoredWinograd);
      break;
    case ConvMethod::kNarrowGroups:
      return MakeNarrowGroupsConv(shape, settings.threads);
    case ConvMethod::kWinograd1d:
      algorithm = MakeWinograd1dConv(shape, settings.threads);
      [[fallthrough]];
    case ConvMethod::kOverlapped:
      if (!algorithm) algorithm = MakeOverlappedConv(shape, settings.threads);
      break;
  }
  if (algorithm) return algorithm;
  return MakeIm2colConv(shape, settings.encoding, settings.threads);
}

}  // namespace mortise::aicore
