#include "ops/ascend/formats.hpp"

#include <algorithm>
#include <ranges>

namespace mortise::host {
namespace {

constexpr DimRange kAnySize{0, -1};

std::string_view LettersOfImage(int32_t format) { return AxisLetters(format == kFormatNd ? kFormatNchw : format); }

// The sizes that fill the last of so many blocks at least in part.
DimRange RangeOfBlocks(DimRange blocks, DimRange block) {
  int64_t low = 0;
  int64_t high = 0;
  if (blocks.low > 0 && !__builtin_mul_overflow(blocks.low - 1, block.low, &low)) ++low;
  const bool is_bounded =
      blocks.high >= 0 && block.high >= 0 && !__builtin_mul_overflow(blocks.high, block.high, &high);
  return {std::max<int64_t>(low, 0), is_bounded ? high : -1};
}

DimRange RangeOfMatrixAxis(const std::vector<DimRange>& stored, size_t axis, size_t rank) {
  const size_t end = stored.size();
  if (end != std::max<size_t>(rank, 2) + 2) return kAnySize;
  if (axis + 1 == rank) return RangeOfBlocks(stored[end - 4], stored[end - 1]);
  return axis + 2 == rank ? RangeOfBlocks(stored[end - 3], stored[end - 2]) : stored[axis];
}

DimRange RangeOfOriginAxis(const SingleOpTensorDesc& desc, size_t axis) {
  const std::vector<DimRange>& stored = desc.ranges;
  const size_t rank = desc.origin_shape->size();
  if (!IsRearranged(desc)) return stored[axis];
  if (desc.format == kFormatFractalNz) return RangeOfMatrixAxis(stored, axis, rank);

  const std::string_view letters = LettersOfImage(desc.origin_format);
  if (letters.size() != rank) return kAnySize;
  const bool is_image = desc.format == kFormatNc1hwc0 && stored.size() == 5;
  if (is_image && letters[axis] == 'C') return RangeOfBlocks(stored[1], stored[4]);
  const size_t position = AxisLetters(is_image ? kFormatNchw : desc.format).find(letters[axis]);
  return position < stored.size() ? stored[position] : kAnySize;
}

}  // namespace

bool IsBlocked(int32_t format) {
  return format == kFormatNc1hwc0 || format == kFormatFractalZ || format == kFormatFractalNz;
}

bool IsPadded(int32_t format) {
  const std::string_view name = FormatName(format);
  return name.contains("C0") || name.starts_with("FRACTAL") || name == "ND_RNN_BIAS";
}

bool IsPlain(int32_t format) { return format == kFormatNd || !AxisLetters(format).empty(); }

std::string_view AxisLetters(int32_t format) {
  const std::string_view name = FormatName(format);
  return format != kFormatNd && name.find_first_not_of("NCDHWL") == std::string_view::npos ? name : "";
}

bool IsRearranged(const SingleOpTensorDesc& desc) {
  if (desc.is_absent()) return false;
  const std::string_view stored = AxisLetters(desc.format);
  const std::string_view origin = AxisLetters(desc.origin_format);
  // FRACTAL_Z has four axes like its origin, so the two shapes can be equal by chance, as for HWCN [1,1,16,16].
  if (desc.format == kFormatFractalZ && desc.states_origin_shape && !origin.empty()) return true;
  const bool has_those_axes = desc.shape && desc.shape->size() == stored.size();
  return desc.origin_shape != desc.shape ||
         (has_those_axes && stored != origin && std::ranges::is_permutation(stored, origin));
}

bool HasOpenBlockedAxis(const SingleOpTensorDesc& desc) {
  if (!IsRearranged(desc) || !desc.origin_shape) return false;
  const Shape& origin = *desc.origin_shape;
  if (desc.format == kFormatFractalNz)
    return std::ranges::contains(origin | std::views::reverse | std::views::take(2), MORTISE_UNKNOWN);
  const size_t channels = origin.size() == 1 ? 0 : LettersOfImage(desc.origin_format).find('C');
  return desc.format == kFormatNc1hwc0 && channels < origin.size() && origin[channels] == MORTISE_UNKNOWN;
}

std::vector<DimRange> OriginRanges(const SingleOpTensorDesc& desc) {
  std::vector<DimRange> ranges;
  for (const int64_t size : desc.origin_shape.value_or(Shape())) {
    ranges.push_back(size >= 0 ? DimRange{size, size} : RangeOfOriginAxis(desc, ranges.size()));
  }
  return ranges;
}

}  // namespace mortise::host
