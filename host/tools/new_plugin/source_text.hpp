// Templates, and how a user's text goes into them without becoming code.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace mortise::cli {

using Fields = std::map<std::string, std::string>;

// A file of templates/.
std::string_view TemplateText(const std::string& name);

// Replaces each @KEY@, with the C or C++ comment around it if that holds nothing else. A value's lines are indented
// alike, and an empty one takes its line away. Values are not searched for keys.
std::string Fill(std::string_view text, const Fields& fields);

// What goes between the quotes of a string: in C or C++, and in CMake.
std::string EscapeForC(std::string_view text);
std::string EscapeForCMake(std::string_view text);

// Gives out the names of one function's variables.
class VariableNames {
 public:
  // Like `wanted`, but valid in C and C++. Neither it nor it with `suffix` is given out again.
  std::string Take(std::string_view wanted, std::string_view suffix);

 private:
  std::set<std::string> taken_;
};

}  // namespace mortise::cli
