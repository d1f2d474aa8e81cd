#include "linalg/equation.hpp"

#include <algorithm>

#include "common/shapes.hpp"

namespace mortise::aicpu {
namespace {

constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
constexpr std::string_view kEllipsis = "...";

// The last axis of every ellipsis has the same label, and so on leftwards, which is how they broadcast.
std::string Spell(std::string_view term, size_t ellipsis_rank) {
  std::string labels;
  if (const size_t dots = term.find(kEllipsis); dots != std::string_view::npos) {
    labels = term.substr(0, dots);
    for (size_t axis = ellipsis_rank; axis > 0; --axis) labels += static_cast<char>(axis);
    term.remove_prefix(dots + kEllipsis.size());
  }
  return labels.append(term);
}

void ExpectLetters(std::string_view term) {
  if (Spell(term, 0).find_first_not_of(kLetters) != std::string::npos) Fail("'", term, "' is no term of an equation");
}

}  // namespace

Equation::Equation(Node node) {
  std::string text(node.StringAttr("equation"));
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  const std::string_view left = std::string_view(text).substr(0, arrow);
  if (std::cmp_not_equal(std::ranges::count(left, ',') + 1, node.input_count())) {
    Fail("the equation '", text, "' is not for ", node.input_count(), " inputs");
  }

  size_t widest_ellipsis = 0;
  for (size_t begin = 0; inputs.size() < node.input_count();) {
    const std::string_view term = left.substr(begin, left.find(',', begin) - begin);
    begin += term.size() + 1;
    ExpectLetters(term);
    const Ints dims = node.Input(inputs.size()).dims();
    const size_t ellipsis_rank = dims.size() - std::min(dims.size(), Spell(term, 0).size());
    inputs.push_back(Spell(term, ellipsis_rank));
    if (inputs.back().size() != dims.size()) Fail("the term '", term, "' does not fit shape ", dims);
    widest_ellipsis = std::max(widest_ellipsis, ellipsis_rank);
  }

  std::string right(arrow == std::string::npos ? kEllipsis : std::string_view(text).substr(arrow + 2));
  ExpectLetters(right);
  for (const char letter : kLetters) {
    const auto uses = std::ranges::count(left, letter);
    if (arrow == std::string::npos && uses == 1) right += letter;
    if (std::ranges::count(right, letter) > (uses > 0 ? 1 : 0))
      Fail("the output of '", text, "' repeats or invents a letter");
  }
  output = Spell(right, widest_ellipsis);
}

}  // namespace mortise::aicpu
