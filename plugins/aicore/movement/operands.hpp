// What the operators that move elements ask of their operands.
#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>
#include <vector>

#include "operation.hpp"

namespace mortise::aicore {

// Accepts a node whose first input is a tensor of float32, of 16-bit floats or of bytes.
Status CheckMovable(Node node);
// Accepts an input that is absent, or whose data an Operation has when it is built. Values that are computed, even from
// shapes alone, reach a store only at launch.
Status CheckKnownAtLoad(Value value, std::string_view name);

inline size_t ElementSize(Value value) { return BitsOf(value.type()) / 8; }
inline const std::byte* InputBytes(const KernelContext& context, size_t index = 0) {
  return context.Input(index).data<std::byte>();
}
inline std::byte* OutputBytes(const KernelContext& context, size_t index = 0) {
  return context.Output(index).mutable_data<std::byte>();
}

// memcpy, without the call for a single element.
inline void CopyElements(const std::byte* from, std::byte* to, size_t bytes) {
  if (bytes == sizeof(float)) {
    std::memcpy(to, from, sizeof(float));
  } else if (bytes == 1) {
    *to = *from;
  } else {
    std::memcpy(to, from, bytes);
  }
}

// What later opsets give as an input, and earlier ones as an attribute. `Source` is a Node or a KernelContext.
template <class Source>
Value InputOrAttribute(const Source& source, size_t index, Node node, std::string_view name) {
  return source.Input(index) ? source.Input(index) : node.Attr(name);
}

// Of a list of int32 or int64.
inline int64_t IntegerAt(Value list, size_t index) {
  return list.type() == DataType::kInt32 ? list.data<int32_t>()[index] : list.data<int64_t>()[index];
}

// These count negative axes from the end, and throw if one is out of range or repeated. If `list` is absent, the axes
// are the first `count`.
size_t ResolveAxis(int64_t axis, size_t rank);
std::vector<size_t> ResolveAxes(Value list, size_t count, size_t rank);

}  // namespace mortise::aicore
