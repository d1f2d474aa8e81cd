// A ValueType as a TrueType message, which the header of a dump file and OpMappingInfo each define.
#pragma once

#include "graph/tensor.hpp"

namespace mortise::host {

// An optional is written as what it holds, and an empty one as absent.
template <class Message>
void WriteTrueType(const ValueType& type, Message& message) {
  if (!type.is_known() || !type.shape || (type.kind & MORTISE_VALUE_EMPTY) != 0) return;
  message.set_data_type(static_cast<int32_t>(type.data_type));
  message.mutable_shape()->mutable_dim()->Assign(type.shape->begin(), type.shape->end());
  message.set_is_sequence((type.kind & MORTISE_VALUE_SEQUENCE) != 0);
}

template <class Message>
ValueType ReadTrueType(const Message& message) {
  const auto& dims = message.shape().dim();
  return {static_cast<DataType>(message.data_type()), Shape(dims.begin(), dims.end()),
          message.is_sequence() ? uint32_t{MORTISE_VALUE_SEQUENCE} : 0};
}

}  // namespace mortise::host
