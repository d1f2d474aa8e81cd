#include "tools/check/generate/form.hpp"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <ranges>

#include "base/error.hpp"
#include "base/words.hpp"

namespace mortise::host {
namespace {

// What is between an input's square brackets.
std::string_view DimsText(std::string_view input) {
  const size_t open = input.find('[');
  return open == std::string_view::npos ? "" : input.substr(open + 1, input.find(']') - open - 1);
}

}  // namespace

std::vector<std::string> Fields(std::string_view text, std::string_view separator) {
  std::vector<std::string> fields;
  for (const auto field : std::views::split(text, separator))
    fields.push_back(boost::trim_copy(std::string(std::from_range, field)));
  return fields;
}

NodeForm::NodeForm(std::string_view text) {
  const std::vector<std::string> fields = Fields(text, "|");
  attributes = Fields(fields.at(0), ", ");
  inputs = Fields(fields.at(1), " ");
  if (fields.size() > 2) output_count = std::stoul(fields[2]);
}

void NodeForm::NameSizes() {
  const auto has_letters = [](const std::string& input) {
    return DimsText(input).find_first_not_of("0123456789,") != std::string_view::npos;
  };
  if (std::ranges::any_of(inputs, has_letters)) return;
  std::map<std::string, char, std::less<>> letters;
  const auto name = [&](std::string_view size) {
    if (size == "0" || size == "1") return std::string(size);
    const char letter = letters.try_emplace(std::string(size), static_cast<char>('A' + letters.size())).first->second;
    sizes[letter] = std::stoll(std::string(size));
    return std::string(1, letter);
  };
  for (std::string& input : inputs) {
    const std::string_view dims = DimsText(input);
    if (!dims.empty()) input.replace(input.find('[') + 1, dims.size(), Join(Words(dims, ','), ",", name));
  }
  // Indices stay below the size that they count in.
  for (std::string& input : inputs) {
    const size_t bound = input.find('<') + 1;
    const bool are_indices = input.contains("i64[") || input.contains("i32[");
    if (bound > 0 && are_indices && letters.contains(input.substr(bound)))
      input.replace(bound, std::string::npos, 1, letters.at(input.substr(bound)));
  }
}

}  // namespace mortise::host
