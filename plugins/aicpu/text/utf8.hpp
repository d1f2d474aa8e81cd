// The text operators that look at characters, rather than bytes, take only valid UTF-8.
#pragma once

#include <utf8.h>

#include <string_view>

#include "mortise/status.hpp"

namespace mortise::aicpu {

// `what` and `index` name the text in the error, as in "string 2".
inline void ExpectUtf8(std::string_view text, std::string_view what, size_t index) {
  const size_t offset = utf8::find_invalid(text);
  if (offset != std::string_view::npos) Fail(what, " ", index, " is not UTF-8 at byte ", offset);
}

}  // namespace mortise::aicpu
