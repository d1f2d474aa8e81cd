// What one plan needs to serve every step of a decoder: shapes that are linear in one length, which comes at launch.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "planner/run_value.hpp"

namespace mortise::host {

struct Linear {
  int64_t slope = 0;
  int64_t offset = 0;

  int64_t At(int64_t length) const { return slope * length + offset; }
};

// A value of which one axis grows with the length; or a few integers that follow from it, such as a shape.
struct Varying {
  Varying(DataType type, std::vector<Linear> shape, std::vector<Linear> integers = {});

  bool has_lengths() const { return elements.empty(); }
  // The ABI's marks of the axes that are lengths.
  uint32_t flags() const;
  size_t ByteSizeAt(int64_t length) const { return byte_size.At(length); }
  void WriteDims(int64_t length, int64_t* target) const;
  void WriteElements(int64_t length, void* target) const;
  bool Describes(const Tensor& tensor, int64_t length) const;

  DataType data_type;
  std::vector<Linear> dims;
  std::vector<Linear> elements;
  Linear byte_size;
};

// Whether Varying can hold the elements of this type.
inline bool IsIndexType(DataType type) { return type == DataType::kInt64 || type == DataType::kInt32; }
// Of such a type.
int64_t IndexAt(DataType type, const void* data, size_t position);

struct Lengths {
  // Null for a value that is the same at every length.
  const Varying* Find(ValueId id) const {
    const auto found = values.find(id);
    return found != values.end() ? &found->second : nullptr;
  }
  // The length in a run with these values, if it is one that the plan serves.
  std::optional<int64_t> In(std::span<const RunValue> slots) const;

  // The length is a dimension or an element of a value from outside the segment.
  ValueId source = kAbsent;
  size_t position = 0;
  int64_t low = 0;
  int64_t high = 0;  // The capacity, for which tasks are made and memory is planned.
  std::unordered_map<ValueId, Varying> values;
  // Values that planning would work out, but that change with the length in another way, so that a task must make them.
  std::unordered_set<ValueId> launched;
};

}  // namespace mortise::host
