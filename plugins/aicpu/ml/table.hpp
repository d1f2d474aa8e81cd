// The bytes that an operator's attributes are turned into once for each node, and that its kernels read in place.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/elements.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {

// Ends the making of a table. The model is at fault, and no other store would do better.
template <class... Parts>
[[noreturn]] void Invalid(const Parts&... message) {
  throw Error(Code::kInvalidArgument, StrCat(message...));
}

inline void ExpectLength(std::string_view name, size_t length, size_t wanted) {
  if (length != wanted) Invalid("attribute '", name, "' has ", length, " values; wanted ", wanted);
}

// An attribute of any real type. An absent one is empty.
template <class T>
std::vector<T> NumbersOf(Value attribute) {
  if (attribute) ExpectReal(attribute.type());
  const Elements<T> numbers(attribute);
  return {numbers.begin(), numbers.end()};
}

// The one of these attributes that has values, or an absent value if none has.
Value OneOf(Node node, std::initializer_list<std::string_view> names);

// A table is a run of arrays. Their elements must have no padding, so that equal models compile to equal files.
class TableWriter {
 public:
  template <class T>
  void PutArray(Span<const T> elements) {
    PutBytes(AsBytes(elements));
  }
  template <class T>
  void Put(const T& field) {
    PutArray<T>({&field, 1});
  }
  void PutBytes(std::string_view bytes);

  std::string Finish() && { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// What it returns points into the table. Each step takes constant time, so a task for a new shape costs nothing more
// for a larger model.
class TableReader {
 public:
  explicit TableReader(std::string_view table) : reader_(table) {}

  template <class T>
  Span<const T> GetArray() {
    const std::string_view bytes = GetBytes();
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
  template <class T>
  T Get() {
    return ByteReader(GetBytes()).Get<T>();
  }
  std::string_view GetBytes();

 private:
  ByteReader reader_;
};

}  // namespace mortise::aicpu
