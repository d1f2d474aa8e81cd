#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <type_traits>
#include <vector>

namespace mortise {

// A borrowed array. It stands in for std::span, since the SDK needs only C++17.
template <class T>
class Span {
 public:
  constexpr Span() = default;
  constexpr Span(T* data, size_t size) : data_(data), size_(size) {}
  template <class Range,
            class = std::enable_if_t<std::is_convertible_v<decltype(std::data(std::declval<Range&>())), T*>>>
  constexpr Span(Range&& range) : data_(std::data(range)), size_(std::size(range)) {}  // NOLINT(*-overload)

  constexpr T* data() const { return data_; }
  constexpr size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr T* begin() const { return data_; }
  constexpr T* end() const { return data_ + size_; }
  constexpr T& operator[](size_t index) const { return data_[index]; }
  constexpr T& back() const { return data_[size_ - 1]; }
  constexpr Span first(size_t count) const { return {data_, count}; }
  constexpr Span subspan(size_t offset) const { return {data_ + offset, size_ - offset}; }
  std::vector<std::remove_const_t<T>> ToVector() const { return {begin(), end()}; }

  // Most are shapes, which a loop compares in less time than it takes to call memcmp.
  friend bool operator==(Span a, Span b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const T& x, const T& y) { return x == y; });
  }
  friend bool operator!=(Span a, Span b) { return !(a == b); }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace mortise
