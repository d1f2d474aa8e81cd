#include "frontend/single_op/steps.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "frontend/single_op/padding.hpp"
#include "frontend/single_op/single_op_model.hpp"
#include "ops/ascend/formats.hpp"
#include "ops/ascend/prototypes.hpp"

namespace mortise::host {
namespace {

int64_t SizeOfBlocks(int64_t count, int64_t size) { return count < 0 || size < 0 ? MORTISE_UNKNOWN : count * size; }

// Whether the operator must know which axis is which, and so cannot take blocks for plain axes.
bool NeedsOrigins(const SingleOpBuildParam& entry) {
  using enum ascend::Padding;
  const ascend::Prototype* prototype = ascend::FindPrototype(entry);
  if (prototype == nullptr) return false;
  return std::ranges::contains(std::array{kOfMatrices, kOfImages, kOfChannels, kOfBiasedAxis}, prototype->padding);
}

// These operators look for the channels where their data_format says. For a window it orders the lists instead.
bool WantsChannelsLast(const SingleOpBuildParam& entry) {
  const ascend::Prototype& prototype = *ascend::FindPrototype(entry);
  const bool has_window = prototype.padding == ascend::Padding::kOfImages && entry.op != "Pooling";
  if (has_window || !prototype.attributes.contains("data_format")) return false;
  return !EqualIgnoringCase(entry.FindAttr("data_format")->strings[0].substr(0, 2), "NC");
}

// An operator that takes each channel alone may change C0, as AscendQuant does. The wider blocks then end in padding.
int64_t AssumedChannels(const SingleOpBuildParam& entry, const Shape& stored) {
  int64_t channels = SizeOfBlocks(stored[1], stored[4]);
  if (ascend::FindPrototype(entry)->padding != ascend::Padding::kOfChannels) return channels;
  for (const SingleOpTensorDesc* image : {entry.inputs.data(), entry.outputs.data()}) {
    if (image->format != kFormatNc1hwc0 || IsRearranged(*image) || !image->shape || image->shape->size() != 5) continue;
    const int64_t other = SizeOfBlocks((*image->shape)[1], (*image->shape)[4]);
    if (other >= 0 && other > channels - stored[4]) channels = std::min(channels, other);
  }
  return channels;
}

// With no origin to go by, the blocks are unpacked whole. CheckPadding has made sure that this spoils no data.
void AssumeOrigin(const SingleOpBuildParam& entry, SingleOpTensorDesc& desc) {
  const Shape stored = desc.shape.value_or(Shape());
  const size_t rank = stored.size();
  if (desc.format == kFormatNc1hwc0 && rank == 5) {
    desc.origin_format = kFormatNchw;
    desc.origin_shape = {stored[0], AssumedChannels(entry, stored), stored[2], stored[3]};
    if (WantsChannelsLast(entry)) {
      desc.origin_format = kFormatNhwc;
      std::ranges::rotate(desc.origin_shape->begin() + 1, desc.origin_shape->begin() + 2, desc.origin_shape->end());
    }
  } else if (desc.format == kFormatFractalNz && rank >= 4) {
    desc.origin_format = kFormatNd;
    desc.origin_shape.emplace(stored.begin(), stored.end() - 4);
    desc.origin_shape->push_back(SizeOfBlocks(stored[rank - 3], stored[rank - 2]));
    desc.origin_shape->push_back(SizeOfBlocks(stored[rank - 4], stored[rank - 1]));
  } else {
    Reject("'", desc.name, "' is ", FormatName(desc.format), " ", ToString(desc.type()),
           ", which the operator cannot read without its origin_format and origin_shape");
  }
}

// The tensor as the operator sees it, if that is not as it is stored.
std::optional<SingleOpTensorDesc> OriginOf(const SingleOpBuildParam& entry, SingleOpTensorDesc desc) {
  if (NeedsOrigins(entry) && !desc.is_absent() && !IsPlain(desc.format) && !IsRearranged(desc))
    AssumeOrigin(entry, desc);
  if (!IsRearranged(desc)) return std::nullopt;
  // Its blocks are cut from the last two axes, whatever they stand for.
  if (desc.origin_format == kFormatFractalNz) desc.origin_format = kFormatNd;
  if (!IsPlain(desc.origin_format)) {
    if (IsBlocked(desc.origin_format)) Reject("'", desc.name, "' has an origin_shape of its own, but no origin_format");
    return std::nullopt;
  }
  // A store may know a format that we do not, and then it gets the tensor as it is stored.
  if (ascend::FindPrototype(entry) == nullptr && !IsPlain(desc.format) && !IsBlocked(desc.format)) return std::nullopt;
  return SingleOpTensorDesc{.name = StrCat(desc.name, kOriginSuffix),
                            .data_type = desc.data_type,
                            .format = desc.origin_format,
                            .shape = desc.origin_shape,
                            .origin_format = desc.origin_format,
                            .origin_shape = desc.origin_shape};
}

SingleOpBuildParam Conversion(const SingleOpBuildParam& entry, const SingleOpTensorDesc& from,
                              const SingleOpTensorDesc& to) {
  const auto format = [](const char* name, int32_t number) {
    return SingleOpAttr{.name = name, .type = AttrType::kString, .strings = {std::string(FormatName(number))}};
  };
  SingleOpBuildParam step{
      .index = entry.index, .op = "TransData", .name = "TransData of " + from.name, .inputs = {from}, .outputs = {to}};
  step.attrs = {format("src_format", from.format), format("dst_format", to.format)};
  const SingleOpAttr* groups = entry.FindAttr("groups");
  if (groups != nullptr && groups->type == AttrType::kInt) step.attrs.push_back(*groups);
  return CompleteSingleOp(std::move(step));
}

}  // namespace

std::vector<SingleOpBuildParam> SplitIntoSteps(const SingleOpBuildParam& entry) {
  SingleOpBuildParam own = entry;
  if (own.name.empty()) own.name = own.op;
  if (entry.op == "TransData") return {own};

  CheckPadding(entry);
  std::vector<SingleOpBuildParam> before;
  std::vector<SingleOpBuildParam> after;
  for (SingleOpTensorDesc& input : own.inputs) {
    if (const auto origin = OriginOf(entry, input))
      before.push_back(Conversion(entry, std::exchange(input, *origin), *origin));
  }
  for (SingleOpTensorDesc& output : own.outputs) {
    if (const auto origin = OriginOf(entry, output))
      after.push_back(Conversion(entry, *origin, std::exchange(output, *origin)));
  }
  before.push_back(std::move(own));
  before.append_range(after);
  return before;
}

}  // namespace mortise::host
