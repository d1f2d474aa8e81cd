// Views of the values that the host passes. They own nothing, and live as long as the call they came with.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "mortise/abi.h"
#include "mortise/bytes.hpp"
#include "mortise/data_type.hpp"
#include "mortise/status.hpp"

namespace mortise {

// In bytes. A KernelStore saves the data of constant inputs up to this size with a task, which is enough for scales,
// bounds and up to 32 axes. A larger constant, such as a weight, reaches the kernel only as an operand of a launch or
// as a derived constant.
inline constexpr size_t kLargestSavedConstant = 256;

class Value {
 public:
  Value() = default;
  explicit Value(const MortiseValue* value) : value_(value) {}

  // False for an absent input or output, of which nothing else may be asked.
  explicit operator bool() const { return value_ != nullptr; }
  friend bool operator==(Value a, Value b) { return a && b ? a.id() == b.id() : !a && !b; }
  friend bool operator!=(Value a, Value b) { return !(a == b); }

  const MortiseValue& abi() const { return *value_; }
  const char* name() const { return value_->name; }
  uint64_t id() const { return value_->id; }
  DataType type() const { return static_cast<DataType>(value_->data_type); }
  int32_t format() const { return value_->format; }
  int32_t memory_space() const { return value_->memory_space; }

  bool is_constant() const { return Has(MORTISE_VALUE_CONSTANT); }
  bool is_visible() const { return Has(MORTISE_VALUE_VISIBLE); }
  bool is_sequence() const { return Has(MORTISE_VALUE_SEQUENCE); }
  bool is_optional() const { return Has(MORTISE_VALUE_OPTIONAL); }
  bool is_empty_optional() const { return Has(MORTISE_VALUE_EMPTY); }
  bool is_tensor() const { return !is_sequence() && !is_optional(); }
  bool is_state() const { return Has(MORTISE_VALUE_STATE); }
  // Whether the size of an axis comes at launch, so that dim() is only its capacity before. See Op::AnyLengths.
  bool is_length(int64_t axis) const {
    const int64_t position = axis < 0 ? axis + rank() : axis;
    return position < MORTISE_LENGTH_AXES && Has(MORTISE_VALUE_LENGTH(position));
  }
  bool has_lengths() const { return value_->flags >= MORTISE_VALUE_LENGTH(0); }

  // Until CalcOpRunningParam, the rank or any dimension may be MORTISE_UNKNOWN.
  int rank() const { return value_->rank; }
  Dims dims() const { return {value_->dims, static_cast<size_t>(std::max(rank(), 0))}; }
  // A negative axis counts from the end.
  int64_t dim(int64_t axis) const { return value_->dims[axis < 0 ? axis + rank() : axis]; }
  bool has_static_shape() const {
    return rank() >= 0 && std::none_of(dims().begin(), dims().end(), [](int64_t dim) { return dim < 0; });
  }
  size_t size() const { return ElementCount(dims()); }

  // The data, in host memory: that of constants while compiling, and of operands at launch. Every accessor below throws
  // an Error if the value has elements but no data, so none returns a null pointer that could be read through.
  bool has_data() const { return value_->handle != nullptr; }
  size_t byte_size() const { return value_->byte_size; }
  template <class T = void>
  const T* data() const {
    return static_cast<const T*>(address());
  }
  template <class T>
  Span<const T> elements() const {
    return {data<T>(), size()};
  }
  std::string_view bytes() const { return {data<char>(), byte_size()}; }
  std::vector<std::string_view> strings() const {
    const std::string_view packed = bytes();
    return UnpackStrings(packed, size());
  }
  std::vector<SequenceItem> items() const {
    const std::string_view packed = bytes();
    return UnpackSequence(packed, size());
  }
  std::vector<MapItem> maps() const {
    const std::string_view packed = bytes();
    return UnpackMaps(packed, size());
  }

 protected:
  void* address() const {
    if (value_ == nullptr || !has_data()) return AddressWithoutData(*this);
    return static_cast<char*>(value_->handle) + value_->offset;
  }

 private:
  bool Has(uint32_t flag) const { return (value_->flags & flag) != 0; }

  // Null for a value with nothing in it, which needs no buffer. Kept out of line, since every launch passes the test.
  [[gnu::cold, gnu::noinline]] static void* AddressWithoutData(Value value) {
    if (!value) Fail("the store read the data of an input, output or attribute that is absent");
    const bool has_no_elements = value.is_empty_optional() || (value.has_static_shape() && value.size() == 0);
    if (has_no_elements && value.byte_size() == 0) return nullptr;
    const char* name = value.name() != nullptr ? value.name() : "";
    if (value.is_constant()) {
      Fail("the store read the constant '", name, "' of ", value.byte_size(),
           " bytes where it has no data: a loaded task keeps only constants of up to ", kLargestSavedConstant,
           " bytes, and no input that was released or marked unread. Read it from the KernelContext at launch");
    }
    Fail("the store read '", name,
         "' where it has no data: a value that is no constant has data only in the KernelContext of a launch, and "
         "only if it was not marked unread");
  }

  const MortiseValue* value_ = nullptr;
};

// An output at launch.
class MutableValue : public Value {
 public:
  using Value::Value;

  template <class T = void>
  T* mutable_data() const {
    return static_cast<T*>(address());
  }
  template <class T>
  Span<T> mutable_elements() const {
    return {mutable_data<T>(), size()};
  }
};

}  // namespace mortise
