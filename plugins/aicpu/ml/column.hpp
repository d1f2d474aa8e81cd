// Lists of numbers or strings in a table: one that is read by position, and one that is searched by value.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ml/table.hpp"

namespace mortise::aicpu {

// The labels of a classifier, or the values of an encoder. It borrows its elements.
class Column {
 public:
  // `bytes` are those of a tensor of `size` elements.
  Column(DataType type, int64_t size, std::string_view bytes) : type_(type), size_(size), bytes_(bytes) {}
  explicit Column(Value tensor) : Column(tensor.type(), Product(tensor.dims()), tensor.bytes()) {}
  static Column OfIntegers(Span<const int64_t> numbers) {
    return {DataType::kInt64, std::ssize(numbers), AsBytes(numbers)};
  }
  static Column Read(TableReader& table);
  void Write(TableWriter& table) const;

  DataType type() const { return type_; }
  int64_t size() const { return size_; }
  std::string_view bytes() const { return bytes_; }
  // The text of a string, or the bytes of a number.
  std::string_view operator[](int64_t position) const;

  // Fills an output of the same type with the elements at `positions`. One that is negative gives `otherwise`.
  void Gather(Span<const int64_t> positions, const KernelContext& context, size_t output, Dims dims,
              std::string_view otherwise = {}) const;

 private:
  DataType type_;
  int64_t size_;
  std::string_view bytes_;
};

// A hash table from keys to their positions. Integers of any width are equal if their values are, and so are floats,
// among which every NaN is the same key.
class KeyIndex {
 public:
  static constexpr int64_t kNotFound = -1;
  // Which of several equal keys is found.
  enum class Repeats : uint8_t { kFirst, kLast, kInvalid };

  static void Write(const Column& keys, Repeats repeats, TableWriter& table);
  explicit KeyIndex(TableReader& table);

  int64_t size() const { return keys_.size(); }
  // The position of each. Fails unless they are of the keys' kind: strings, integers or floats.
  std::vector<int64_t> Find(const Column& queries) const;

 private:
  Column keys_;  // Numbers are widened to 64 bits.
  Span<const int32_t> slots_;
};

}  // namespace mortise::aicpu
