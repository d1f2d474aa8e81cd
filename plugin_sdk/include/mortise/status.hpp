// Statuses, refusals and the exception that carries one.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "mortise/abi.h"
#include "mortise/data_type.hpp"

namespace mortise {

enum class Code : int32_t {
  kOk = MORTISE_OK,
  kFailed = MORTISE_FAILED,
  kInvalidArgument = MORTISE_INVALID_ARGUMENT,
  kUnsupported = MORTISE_UNSUPPORTED,
  kStoreLost = MORTISE_STORE_LOST,
  kNoDevice = MORTISE_NO_DEVICE,
  kOutOfMemory = MORTISE_OUT_OF_MEMORY,
  kCancelled = MORTISE_CANCELLED,
};

namespace detail {

inline void AppendText(std::string& text, std::string_view part) { text += part; }
inline void AppendText(std::string& text, DataType type) { text += NameOf(type); }
inline void AppendText(std::string& text, Dims dims) { text += ToString(dims); }
template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
void AppendText(std::string& text, Number number) {
  text += std::to_string(number);
}

}  // namespace detail

// Joins strings, numbers, data types and shapes.
template <class... Parts>
std::string StrCat(const Parts&... parts) {
  std::string text;
  (detail::AppendText(text, parts), ...);
  return text;
}

class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(Code code, std::string message) : code_(code), message_(std::move(message)) {}

  bool ok() const { return code_ == Code::kOk; }
  Code code() const { return code_; }
  const std::string& message() const { return message_; }

 private:
  Code code_ = Code::kOk;
  std::string message_;
};

inline Status Ok() { return {}; }

// Name what was found and what was wanted: Refuse("group is ", group, "; only 1 is implemented").
template <class... Parts>
Status Refuse(const Parts&... reason) {
  return {Code::kUnsupported, StrCat(reason...)};
}

// Any method or kernel of a store may throw this. The host receives it as a status.
class Error : public std::runtime_error {
 public:
  Error(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}

  Code code() const { return code_; }

 private:
  Code code_;
};

inline void ThrowIfFailed(const Status& status) {
  if (!status.ok()) throw Error(status.code(), status.message());
}

// Ends a kernel whose data is wrong, such as an index out of range. The host adds the node's name.
// It is out of line, so that a check costs the kernel that passes it only a comparison.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(const Parts&... message) {
  throw Error(Code::kFailed, StrCat(message...));
}

}  // namespace mortise
