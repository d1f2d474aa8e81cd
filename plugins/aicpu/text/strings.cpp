// Joining, splitting and normalising strings.
#include <algorithm>
#include <clocale>
#include <cwctype>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "common/walk.hpp"
#include "kernels.hpp"
#include "text/utf8.hpp"

namespace mortise::aicpu {
namespace {

using Views = std::vector<std::string_view>;

constexpr std::string_view kSpaces = " \t\n\v\f\r";

// Without a delimiter, any run of spaces separates, and those at the ends do not count. A negative limit is none.
Views SplitText(std::string_view text, std::string_view delimiter, int64_t most_splits) {
  Views pieces;
  if (delimiter.empty()) text = text.substr(0, text.find_last_not_of(kSpaces) + 1);
  if (delimiter.empty() && text.empty()) return pieces;
  while (true) {
    if (delimiter.empty()) text.remove_prefix(text.find_first_not_of(kSpaces));
    const size_t found = delimiter.empty() ? text.find_first_of(kSpaces) : text.find(delimiter);
    const size_t end = std::ssize(pieces) == most_splits ? std::string_view::npos : found;
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + delimiter.size());
  }
}

enum class Case { kUnchanged, kLower, kUpper };

// The codes of ISO 639-1 whose letters change case by Unicode's default rules. Kurdish is left to the machine, since
// its rules depend on the country.
constexpr std::string_view kDefaultCaseLanguages =
    "aa ab ae af ak am an ar as av ay ba be bg bh bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz ee el en eo "
    "es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik io is it iu ja jv ka "
    "kg ki kj kk kl km kn ko kr ks kv kw ky la lb lg li ln lo lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn "
    "no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw "
    "ta te tg th ti tk tl tn to ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu";

constexpr wchar_t kDottedCapitalI = L'\u0130';
constexpr wchar_t kDotlessSmallI = L'\u0131';

// Lithuanian keeps the dot of an i or j under an accent, so changing case there adds or drops a character. These are
// the three accented forms of I that Unicode has, and the combining marks.
bool MayNeedLithuanianRules(wchar_t letter) {
  return letter == L'\u00cc' || letter == L'\u00cd' || letter == L'\u0128' ||
         (letter >= L'\u0300' && letter <= L'\u036f');
}

// Changes case letter by letter, by the rules of a locale. For the languages above and for Turkish, Azeri and
// Lithuanian, the result does not depend on which locales the machine has. The process's own locale is left alone.
class CaseMapper {
 public:
  explicit CaseMapper(std::string_view name) : name_(name) {
    std::string language(name.substr(0, name.find_first_of("_-.@")));
    for (char& letter : language) letter = letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
    is_turkic_ = language == "tr" || language == "az" || (language == "tt" && name.ends_with("@iqtelif"));
    is_lithuanian_ = language == "lt";
    const bool has_default_rules =
        language.size() == 2 && !language.contains(' ') && kDefaultCaseLanguages.contains(language);
    if (has_default_rules || is_turkic_ || is_lithuanian_) {
      Load({"C.UTF-8", "en_US.UTF-8"});
      if (!locale_) Fail("changing case needs the locale C.UTF-8, which this machine lacks");
    } else {
      // The C library would read a name with a slash as a path.
      if (!name.contains('/')) Load({name_, name_ + ".UTF-8"});
      if (!locale_) Fail("locale is '", name, "', which this machine lacks; wanted a name such as en_US or tr_TR");
    }
  }

  std::string To(Case wanted, std::string_view text) const {
    std::wstring letters = DecodeUtf8(text);
    if (is_lithuanian_ && std::ranges::any_of(letters, MayNeedLithuanianRules))
      Fail("locale is '", name_, "', whose rules for the accents in '", text, "' are not implemented");
    for (wchar_t& letter : letters) letter = wanted == Case::kLower ? Lower(letter) : Upper(letter);
    return EncodeUtf8(letters);
  }

 private:
  struct Free {
    void operator()(locale_t locale) const { freelocale(locale); }
  };

  void Load(std::initializer_list<std::string> candidates) {
    for (const std::string& candidate : candidates) {
      if (!locale_) locale_.reset(newlocale(LC_CTYPE_MASK, candidate.c_str(), nullptr));
    }
  }
  wchar_t Lower(wchar_t letter) const {
    return is_turkic_ && letter == L'I' ? kDotlessSmallI : static_cast<wchar_t>(towlower_l(letter, locale_.get()));
  }
  wchar_t Upper(wchar_t letter) const {
    return is_turkic_ && letter == L'i' ? kDottedCapitalI : static_cast<wchar_t>(towupper_l(letter, locale_.get()));
  }

  std::string name_;
  bool is_turkic_ = false;
  bool is_lithuanian_ = false;
  std::unique_ptr<std::remove_pointer_t<locale_t>, Free> locale_;
};

}  // namespace

void StringConcat(const KernelContext& context) {
  const Value a = context.Input(0);
  const Value b = context.Input(1);
  const Ints dims = BroadcastDims(a.dims(), b.dims());
  const Walk walk = Walk::Broadcast(dims, {a.dims(), b.dims()});
  const Views left = a.strings();
  const Views right = b.strings();
  std::vector<std::string> joined(walk.size());
  for (int64_t i = 0; i < walk.size(); ++i) {
    const Walk::Offsets at = walk.At(i);
    joined[i] = StrCat(left[at[0]], right[at[1]]);
  }
  context.SetOutput(0, dims, PackStrings(joined));
}

void StringSplit(const KernelContext& context) {
  const Value input = context.Input(0);
  const std::string_view delimiter = context.node().StringAttr("delimiter", "");
  const int64_t most_splits = context.node().IntAttr("maxsplit", -1);
  std::vector<Views> rows;
  std::vector<int64_t> counts;
  int64_t widest = 0;
  for (const std::string_view text : input.strings()) {
    counts.push_back(std::ssize(rows.emplace_back(SplitText(text, delimiter, most_splits))));
    widest = std::max(widest, counts.back());
  }
  Views padded(rows.size() * widest);
  for (int64_t i = 0; i < std::ssize(rows); ++i) std::ranges::copy(rows[i], padded.begin() + i * widest);
  Ints dims = input.dims();
  dims.Append(widest);
  context.SetOutput(0, dims, PackStrings(padded));
  Store(counts.data(), context.Output(1, input.dims()));
}

void StringNormalizer(const KernelContext& context) {
  const Node node = context.node();
  const Value input = context.Input(0);
  if (input.rank() != 1 && (input.rank() != 2 || input.dim(0) != 1))
    Fail("X has shape ", input.dims(), "; wanted [C] or [1,C]");
  const std::string_view locale = node.StringAttr("locale", "");
  // A node that changes no case runs whatever locale it names.
  std::optional<CaseMapper> mapper;
  const auto in_case = [&](Case wanted, std::string_view word) {
    if (wanted == Case::kUnchanged) return std::string(word);
    if (!mapper) mapper.emplace(locale.empty() ? "en_US" : locale);
    return mapper->To(wanted, word);
  };
  const auto output_case = Choice<Case>(node, "case_change_action", {"NONE", "LOWER", "UPPER"});
  const Case compared_case = Flag(node, "is_case_sensitive") ? Case::kUnchanged : Case::kLower;
  std::vector<std::string> stop_words;
  for (const std::string_view word : node.StringsAttr("stopwords")) stop_words.push_back(in_case(compared_case, word));

  std::vector<std::string> kept;
  for (const std::string_view word : input.strings()) {
    const bool is_stop_word = !stop_words.empty() && std::ranges::contains(stop_words, in_case(compared_case, word));
    if (!is_stop_word) kept.push_back(in_case(output_case, word));
  }
  if (kept.empty()) kept.emplace_back();
  context.SetOutput(0, WithDim(input.dims(), input.rank() - 1, std::ssize(kept)), PackStrings(kept));
}

}  // namespace mortise::aicpu
