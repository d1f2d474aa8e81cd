#include "ops/attribute_ranges.hpp"

#include <algorithm>
#include <limits>

#include "base/error.hpp"

namespace mortise::host {
namespace {

// The product of two of them fits int64, and each fits the int that libonnx keeps some in.
constexpr int64_t kLargestCount = std::numeric_limits<int32_t>::max();

// An attribute means the same kind of thing in every operator that has it.
struct AttributeRange {
  std::string_view name;
  int64_t least;
  int64_t most = kLargestCount;
};

constexpr AttributeRange kAttributeRanges[] = {
    {"axes", -kMaxRank, kMaxRank},
    {"axis", -kMaxRank, kMaxRank},
    {"batch_dims", 0, kMaxRank},
    {"block_size", 0},
    {"blocksize", 1},
    {"dilation", 1},
    {"dilations", 1},
    {"group", 1},
    {"hidden_size", 1},
    {"kernel_shape", 1},
    {"kv_num_heads", 0},  // Exporters write 0 for a number of heads that the shapes give.
    {"num_groups", 1},
    {"num_heads", 0},
    {"num_outputs", 1, kMaxNodes},
    {"output_padding", 0},
    {"pads", -kLargestCount},
    {"perm", 0, kMaxRank},
    {"q_num_heads", 0},
    {"strides", 1},
    {"v_num_heads", 0},
};

}  // namespace

void CheckAttributeRanges(const Operator& op) {
  for (const Attribute& attribute : op.attributes) {
    const auto* range = std::ranges::find(kAttributeRanges, attribute.name, &AttributeRange::name);
    if (range == std::end(kAttributeRanges) || attribute.value.data_type() != DataType::kInt64) continue;
    for (const int64_t number : attribute.value.elements<int64_t>()) {
      if (number >= range->least && number <= range->most) continue;
      Reject("attribute '", attribute.name, "' holds ", number, "; wanted ", range->least, " to ", range->most);
    }
  }
}

}  // namespace mortise::host
