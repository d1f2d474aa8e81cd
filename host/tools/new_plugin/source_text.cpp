#include "tools/new_plugin/source_text.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cctype>
#include <format>
#include <ranges>

namespace mortise::cli {
namespace {

// The keywords of C and C++, the macros in lower case, and the templates' own variables.
constexpr std::string_view kReservedWords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield"
    " compl concept const const_cast consteval constexpr constinit continue decltype default delete do double"
    " dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable namespace"
    " new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " restrict return short signed sizeof static static_assert static_cast struct switch template this thread_local"
    " throw true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void volatile while xor"
    " xor_eq complex errno i386 linux math_errhandling stderr stdin stdout unix attributes context i launch node ";

std::string FillLine(std::string_view line, const Fields& fields) {
  const std::string indent(line.substr(0, line.find_first_not_of(' ')));
  std::string result;
  for (size_t open = 0; (open = line.find('@')) != std::string_view::npos;) {
    const size_t close = line.find('@', open + 1);
    std::string_view before = line.substr(0, open);
    const std::string& value = fields.at(std::string(line.substr(open + 1, close - open - 1)));
    line.remove_prefix(close + 1);
    if (before.ends_with("/* ") && line.starts_with(" */")) {
      before.remove_suffix(3);
      line.remove_prefix(3);
    } else if (line.empty() && before == indent + "// ") {
      before = indent;
    }
    result += before;
    result += boost::replace_all_copy(value, "\n", "\n" + indent);
  }
  return result += line;
}

}  // namespace

std::string Fill(std::string_view text, const Fields& fields) {
  std::string result;
  if (text.ends_with('\n')) text.remove_suffix(1);
  for (const auto line : std::views::split(text, '\n')) {
    const std::string filled = FillLine(std::string_view(line), fields);
    if (line.empty() || filled.find_first_not_of(' ') != std::string::npos) result += filled + '\n';
  }
  return result;
}

std::string EscapeForC(std::string_view text) {
  std::string result;
  for (const unsigned char letter : text) {
    // Two question marks could start a trigraph.
    if (letter == '"' || letter == '\\' || letter == '?') result += '\\';
    result += std::isprint(letter) != 0 ? std::string(1, letter) : std::format("\\{:03o}", letter);
  }
  return result;
}

std::string EscapeForCMake(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (std::string_view("\\\"$;").contains(letter)) result += '\\';
    result += letter;
  }
  return result;
}

std::string VariableNames::Take(std::string_view wanted, std::string_view suffix) {
  // Lower case keeps clear of types, functions and most macros.
  std::string stem;
  for (const unsigned char letter : wanted) {
    if (std::isalnum(letter) != 0) {
      stem += static_cast<char>(std::tolower(letter));
    } else if (!stem.empty() && !stem.ends_with('_')) {
      stem += '_';
    }
  }
  if (stem.ends_with('_')) stem.pop_back();
  if (stem.empty() || std::isdigit(stem[0]) != 0) stem.insert(0, "value");
  if (kReservedWords.contains(' ' + stem + ' ') || stem.ends_with("_t")) stem += "_value";

  std::string name = stem;
  for (int copy = 1; taken_.contains(name) || taken_.contains(name + std::string(suffix)); ++copy) {
    name = std::format("{}_{}", stem, copy);
  }
  taken_.insert({name, name + std::string(suffix)});
  return name;
}

}  // namespace mortise::cli
