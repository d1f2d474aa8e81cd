// com.microsoft's Tokenizer, with which converters begin a text vectoriser. Its patterns are RE2's.
#include <re2/re2.h>

#include <algorithm>
#include <memory>

#include "common/attributes.hpp"
#include "ml/table.hpp"
#include "text/utf8.hpp"

namespace mortise::aicpu {
namespace {

using Tokens = std::vector<std::string_view>;

// All text that it is given is valid UTF-8.
class TextTokenizer {
 public:
  explicit TextTokenizer(Node node) : least_length_(node.IntAttr("mincharnum")) {
    const Tokens separators = node.StringsAttr("separators");
    const std::string_view expression = node.StringAttr("tokenexp", "");
    if (separators.empty() && expression.empty()) Invalid("it has neither 'separators' nor 'tokenexp'");
    if (least_length_ < 1) Invalid("attribute 'mincharnum' is ", least_length_, "; wanted 1 or more");
    if (separators.empty() ? expression == "." : separators == Tokens{""}) {
      if (least_length_ > 1) Invalid("attribute 'mincharnum' is ", least_length_, ", but each token is one character");
      expression_ = Compile("(?s).");
    } else if (separators.empty()) {
      expression_ = Compile(expression);
    } else {
      for (const std::string_view separator : separators) separators_.push_back(Compile(separator));
    }
  }

  Tokens Tokenize(std::string_view text) const {
    if (expression_) return Matches(text);
    Tokens tokens{text};
    for (const auto& separator : separators_) {
      for (const std::string_view piece : std::exchange(tokens, {})) SplitAt(*separator, piece, tokens);
    }
    return tokens;
  }

 private:
  static std::shared_ptr<const RE2> Compile(std::string_view pattern) {
    RE2::Options options;
    options.set_log_errors(false);
    options.set_longest_match(true);
    auto regex = std::make_shared<const RE2>(pattern, options);
    if (regex->error_code() == RE2::ErrorBadUTF8) Invalid("a pattern is not UTF-8");
    if (!regex->ok()) Invalid("RE2 cannot compile the pattern '", pattern, "': ", regex->error());
    return regex;
  }

  static bool StartsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }
  static size_t AfterCharacter(std::string_view text, size_t at) {
    ++at;
    while (at < text.size() && !StartsCharacter(text[at])) ++at;
    return at;
  }
  static bool FindFrom(const RE2& regex, std::string_view text, size_t start, std::string_view& match) {
    return start < text.size() && regex.Match(text, start, text.size(), RE2::UNANCHORED, &match, 1);
  }
  bool IsLongEnough(std::string_view token) const {
    return std::ranges::count_if(token, StartsCharacter) >= least_length_;
  }

  Tokens Matches(std::string_view text) const {
    Tokens tokens;
    std::string_view match;
    for (size_t start = 0; FindFrom(*expression_, text, start, match);) {
      const size_t at = match.data() - text.data();
      const bool is_token = IsLongEnough(match);
      if (is_token) tokens.push_back(match);
      start = is_token ? at + match.size() : AfterCharacter(text, at);
    }
    return tokens;
  }

  void SplitAt(const RE2& separator, std::string_view text, Tokens& tokens) const {
    size_t start = 0;
    for (std::string_view match; FindFrom(separator, text, start, match);) {
      const size_t at = match.data() - text.data();
      if (IsLongEnough(text.substr(start, at - start))) tokens.push_back(text.substr(start, at - start));
      start = match.empty() ? AfterCharacter(text, at) : at + match.size();
    }
    if (start < text.size() && IsLongEnough(text.substr(start))) tokens.push_back(text.substr(start));
  }

  int64_t least_length_;
  std::shared_ptr<const RE2> expression_;
  std::vector<std::shared_ptr<const RE2>> separators_;
};

}  // namespace

Kernel PrepareTokenizer(const KernelSetup& setup) {
  return [tokenizer = TextTokenizer(setup.node), has_marks = Flag(setup.node, "mark"),
          padding = setup.node.StringAttr("pad_value")](const KernelContext& context) {
    std::vector<Tokens> rows;
    size_t width = 0;
    for (const std::string_view text : context.Input(0).strings()) {
      ExpectUtf8(text, "string", rows.size());
      width = std::max(width, rows.emplace_back(tokenizer.Tokenize(text)).size());
    }
    // If no string has a token, none has marks either.
    if (has_marks && width > 0) {
      width += 2;
      for (Tokens& row : rows) {
        row.insert(row.begin(), "\x02");
        row.emplace_back("\x03");
      }
    }
    Tokens padded(rows.size() * width, padding);
    for (size_t i = 0; i < rows.size(); ++i) std::ranges::copy(rows[i], padded.data() + i * width);
    Ints dims = context.Input(0).dims();
    dims.Append(static_cast<int64_t>(width));
    context.SetOutput(0, dims, PackStrings(padded));
  };
}

}  // namespace mortise::aicpu
