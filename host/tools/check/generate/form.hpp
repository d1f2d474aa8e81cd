// One node of a Recipe, taken apart.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace mortise::host {

// By letter.
using Sizes = std::map<char, int64_t>;

struct NodeForm {
  explicit NodeForm(std::string_view text);

  // Gives a letter to each size above 1, the same to equal ones, unless it has letters already.
  void NameSizes();

  std::vector<std::string> attributes;  // Each "name=value".
  std::vector<std::string> inputs;
  size_t output_count = 1;
  Sizes sizes;  // Of the letters that NameSizes gave.
};

// The pieces between the separators, without the spaces around them.
std::vector<std::string> Fields(std::string_view text, std::string_view separator);

}  // namespace mortise::host
