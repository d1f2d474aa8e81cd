#include "planner/lengths.hpp"

#include <algorithm>

namespace mortise::host {

Varying::Varying(DataType type, std::vector<Linear> shape, std::vector<Linear> integers)
    : data_type(type),
      dims(std::move(shape)),
      elements(std::move(integers)),
      byte_size{0, static_cast<int64_t>(BitsOf(type) / 8)} {
  // At most one factor has a slope, so the product is linear too.
  for (const Linear& dim : dims)
    byte_size = {byte_size.slope * dim.offset + byte_size.offset * dim.slope, byte_size.offset * dim.offset};
}

uint32_t Varying::flags() const {
  const auto axis = std::ranges::find_if(dims, [](const Linear& dim) { return dim.slope != 0; });
  return axis != dims.end() ? MORTISE_VALUE_LENGTH(axis - dims.begin()) : 0;
}

void Varying::WriteDims(int64_t length, int64_t* target) const {
  for (const Linear& dim : dims) *target++ = dim.At(length);
}

void Varying::WriteElements(int64_t length, void* target) const {
  for (size_t i = 0; i < elements.size(); ++i) {
    if (data_type == DataType::kInt64) {
      static_cast<int64_t*>(target)[i] = elements[i].At(length);
    } else {
      static_cast<int32_t*>(target)[i] = static_cast<int32_t>(elements[i].At(length));
    }
  }
}

bool Varying::Describes(const Tensor& tensor, int64_t length) const {
  const auto at_length = [&](const Linear& dim) { return dim.At(length); };
  if (tensor.type.kind != 0 || tensor.data_type() != data_type || !tensor.type.shape) return false;
  if (!std::ranges::equal(tensor.shape(), dims, {}, {}, at_length)) return false;
  for (size_t i = 0; i < elements.size(); ++i) {
    if (!tensor.data || IndexAt(data_type, tensor.data.get(), i) != elements[i].At(length)) return false;
  }
  return true;
}

int64_t IndexAt(DataType type, const void* data, size_t position) {
  return type == DataType::kInt64 ? static_cast<const int64_t*>(data)[position]
                                  : static_cast<const int32_t*>(data)[position];
}

std::optional<int64_t> Lengths::In(std::span<const RunValue> slots) const {
  const Varying& varying = values.at(source);
  const Tensor& tensor = slots[source].tensor;
  if (tensor.type.kind != 0 || tensor.data_type() != varying.data_type || !tensor.type.shape) return std::nullopt;
  if (position >= (varying.has_lengths() ? tensor.shape().size() : tensor.data ? tensor.size() : 0))
    return std::nullopt;
  const int64_t length =
      varying.has_lengths() ? tensor.shape()[position] : IndexAt(varying.data_type, tensor.data.get(), position);
  return low <= length && length <= high ? std::optional(length) : std::nullopt;
}

}  // namespace mortise::host
