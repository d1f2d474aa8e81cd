// Arithmetic on shapes, axes and indices. Whatever is out of range ends the kernel with Fail.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "mortise/kernel.hpp"

namespace mortise::aicpu {

// The host allows no tensor a higher rank.
inline constexpr size_t kMaxRank = 64;

// One integer per axis, held in place so that a launch allocates nothing. Only the integers in use are initialised or
// copied, since touching all 64 would cost a small task more than its arithmetic.
class Ints {
 public:
  // With `= default`, the expression Ints() would zero the whole array.
  Ints() {}  // NOLINT(modernize-use-equals-default)
  Ints(const Ints& other) { *this = other; }
  Ints& operator=(const Ints& other) {  // NOLINT(bugprone-unhandled-self-assignment): each element gets its own value.
    size_ = other.size_;
    for (size_t axis = 0; axis < size_; ++axis) values_[axis] = other.values_[axis];
    return *this;
  }
  Ints(Dims values) { Append(values); }
  Ints(std::initializer_list<int64_t> values) { Append({values.begin(), values.size()}); }
  static Ints Filled(size_t size, int64_t value);

  void Append(int64_t value);
  void Append(Dims values);

  size_t size() const { return size_; }
  const int64_t* data() const { return values_.data(); }
  const int64_t* begin() const { return data(); }
  const int64_t* end() const { return data() + size_; }
  int64_t operator[](size_t axis) const { return values_[axis]; }
  int64_t& operator[](size_t axis) { return values_[axis]; }

 private:
  size_t size_ = 0;
  std::array<int64_t, kMaxRank> values_;
};

using AxisSet = std::bitset<kMaxRank>;

// A tensor seen as [outer, length, inner] around one axis. A lane is the `length` elements along that axis.
struct Lanes {
  Lanes(Dims dims, int64_t axis);

  int64_t count() const { return outer * inner; }
  int64_t Start(int64_t lane) const { return lane / inner * length * inner + lane % inner; }

  int64_t outer;
  int64_t length;
  int64_t inner;
};

constexpr int64_t CeilDiv(int64_t dividend, int64_t divisor) {
  return dividend / divisor + (dividend % divisor > 0 ? 1 : 0);
}
// The remainder that is never negative.
constexpr int64_t Wrap(int64_t index, int64_t period) { return (index % period + period) % period; }

// Sizes that come from data or attributes pass through here, which is what keeps offsets from overflowing.
int64_t Product(Dims dims);
Ints RowMajorStrides(Dims dims);
Ints Unravel(int64_t index, Dims dims);
Ints WithDim(Dims dims, int64_t axis, int64_t size);
Ints BroadcastDims(Dims a, Dims b);

// Negative axes and indices count from the end.
int64_t ResolveAxis(int64_t axis, int64_t rank);
Ints ResolveAxes(Dims axes, int64_t rank);  // None may repeat.
Ints AllAxes(int64_t rank);
[[noreturn]] void FailIndex(int64_t index, int64_t size);
inline int64_t ResolveIndex(int64_t index, int64_t size) {
  if (index < -size || index >= size) FailIndex(index, size);
  return index < 0 ? index + size : index;
}

// `name` is what ONNX calls the operand. An absent one passes.
void ExpectDims(Value value, std::string_view name, const Ints& wanted);
void ExpectRank(Value value, std::string_view name, int wanted);
void ExpectMinRank(Value value, std::string_view name, int wanted);
void ExpectSize(Value value, std::string_view name, int64_t wanted);
void ExpectPositive(int64_t number, std::string_view name);

Dims InferredDims(Node node, size_t output = 0);

}  // namespace mortise::aicpu
