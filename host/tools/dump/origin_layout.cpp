#include "tools/dump/origin_layout.hpp"

#include <algorithm>

#include "frontend/single_op/single_op_model.hpp"
#include "ops/ascend/formats.hpp"
#include "runtime/session.hpp"

namespace mortise::host {
namespace {

SingleOpTensorDesc DescOf(DataType type, int32_t format, const Shape& shape) {
  std::vector<DimRange> ranges;
  for (const int64_t dim : shape) ranges.push_back({dim, dim});
  return {"", "", type, format, shape, ranges, format, shape, ranges};
}

// Throws if a tensor of that format and shape would not be stored like this one.
Tensor Rearrange(const std::shared_ptr<const Registry>& registry, const DumpTensor& dumped, Tensor stored,
                 int32_t format, const Shape& shape) {
  if (format == dumped.format && shape == dumped.shape) return stored;
  // Elements are only moved, and ONNX's operators for that lack some types of 8 bits.
  const DataType type = stored.data_type();
  if (BitsOf(type) == 8) stored.type.data_type = DataType::kUint8;
  const auto format_attr = [](const char* name, int32_t number) {
    return SingleOpAttr{.name = name, .type = AttrType::kString, .strings = {std::string(FormatName(number))}};
  };
  const SingleOpBuildParam entry{.op = "TransData",
                                 .inputs = {DescOf(stored.data_type(), dumped.format, dumped.shape)},
                                 .outputs = {DescOf(stored.data_type(), format, shape)},
                                 .attrs = {format_attr("src_format", dumped.format),
                                           format_attr("dst_format", format),
                                           {"groups", AttrType::kInt, {std::max(dumped.sub_format, 1)}}}};
  Session session(
      registry, [&] { return MakeSingleOpModel(entry, registry->log()); }, [](ModelDesc& /*desc*/) {},
      OnlyReferences(*registry));
  Tensor rearranged = session.Run({stored})[0];
  rearranged.type.data_type = type;
  return rearranged;
}

// Whether a tensor in the format `stored` can come from one in the format `origin`.
bool IsOriginOf(int32_t origin, int32_t stored) {
  return std::ranges::is_permutation(AxisLetters(origin), AxisLetters(IsBlocked(stored) ? kFormatNchw : stored));
}

// The orders of axes that models are written in, and the stored one.
std::vector<int32_t> UsualOrigins(int32_t stored) {
  std::vector<int32_t> formats{stored};
  for (const char* name : {"NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC", "DHWCN"}) {
    if (ParseFormat(name) != stored) formats.push_back(ParseFormat(name));
  }
  std::erase_if(formats, [&](int32_t format) { return !IsOriginOf(format, stored); });
  return formats;
}

// Padding is zero, so a reading that takes a non-zero element for padding is wrong, provided that another takes none.
// That tells the two readings of a depthwise filter apart, which the shapes do not.
void DropThoseThatLoseData(const Tensor& stored, std::vector<Reading>& readings) {
  const auto count_non_zero = [](const Tensor& tensor) {
    return std::ssize(tensor.bytes()) - std::ranges::count(tensor.bytes(), '\0');
  };
  const auto loses_data = [&](const Reading& reading) {
    return count_non_zero(reading.tensor) < count_non_zero(stored);
  };
  if (readings.size() > 1 && !std::ranges::all_of(readings, loses_data)) std::erase_if(readings, loses_data);
}

}  // namespace

Tensor StoredTensor(const DumpTensor& dumped) {
  if (dumped.is_absent()) return {};
  const ValueType type = dumped.type();
  return Tensor::FromBytes(type.is_known() ? type : ValueType{DataType::kUint8, Shape{std::ssize(dumped.bytes)}},
                           std::string(dumped.bytes));
}

std::vector<Reading> ReadInOriginLayout(const std::shared_ptr<const Registry>& registry, const DumpTensor& dumped,
                                        const Shape& origin) {
  const Tensor stored = StoredTensor(dumped);
  const bool has_layout = IsBlocked(dumped.format) || !AxisLetters(dumped.format).empty();
  const bool has_elements = !dumped.true_type && dumped.type().is_known();
  // GraphEngine labels tensors of any rank NCHW or NHWC, and there is no order to change in those.
  const bool has_other_rank = !IsBlocked(dumped.format) && AxisLetters(dumped.format).size() != dumped.shape.size();
  if (!has_layout || !has_elements || has_other_rank || origin.empty()) return {{stored, dumped.format}};

  std::vector<Reading> readings;
  std::optional<Error> first_failure;
  const auto try_format = [&](int32_t format) {
    try {
      Tensor tensor = Rearrange(registry, dumped, stored, format, origin);
      const auto is_same = [&](const Reading& other) { return other.tensor.bytes() == tensor.bytes(); };
      if (std::ranges::none_of(readings, is_same)) readings.emplace_back(std::move(tensor), format);
    } catch (const Error& error) {
      if (!first_failure) first_failure = error;
    }
  };
  if (dumped.format == kFormatFractalNz) {
    // Its blocks are cut from the last two axes, whatever they stand for.
    try_format(kFormatNd);
  } else {
    if (dumped.origin_format && IsOriginOf(*dumped.origin_format, dumped.format)) try_format(*dumped.origin_format);
    // One that does not fit may only be unset, which reads as NCHW, or be that of another shape than `origin`.
    if (readings.empty()) std::ranges::for_each(UsualOrigins(dumped.format), try_format);
  }
  DropThoseThatLoseData(stored, readings);
  if (!readings.empty()) return readings;
  // The origin of a dynamic model's tensor may leave open where the data ends.
  if (std::ranges::min(origin) < 0) return {{stored, dumped.format}};
  Throw(first_failure->code(), "cannot turn ", FormatName(dumped.format), dumped.shape, " into ", origin, ": ",
        first_failure->what());
}

}  // namespace mortise::host
