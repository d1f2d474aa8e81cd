#pragma once

#include <ranges>
#include <string_view>
#include <vector>

namespace mortise::host {

// The pieces of `text` between separators. They point into it.
inline std::vector<std::string_view> Words(std::string_view text, char separator) {
  std::vector<std::string_view> words;
  for (const auto word : std::views::split(text, separator)) words.emplace_back(word);
  return words;
}

}  // namespace mortise::host
