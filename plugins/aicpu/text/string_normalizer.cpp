// StringNormalizer: drops stop words, and changes the case of the rest.
#include <algorithm>
#include <clocale>
#include <cwctype>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "common/attributes.hpp"
#include "mortise/kernel.hpp"
#include "text/utf8.hpp"

namespace mortise::aicpu {
namespace {

enum class Case { kUnchanged, kLower, kUpper };

// The codes of ISO 639-1 whose letters change case by Unicode's default rules. Kurdish is left to the machine, since
// its rules depend on the country.
constexpr std::string_view kDefaultCaseLanguages =
    "aa ab ae af ak am an ar as av ay ba be bg bh bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz ee el en eo "
    "es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik io is it iu ja jv ka "
    "kg ki kj kk kl km kn ko kr ks kv kw ky la lb lg li ln lo lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn "
    "no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw "
    "ta te tg th ti tk tl tn to ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu";

constexpr char32_t kDottedCapitalI = U'\u0130';
constexpr char32_t kDotlessSmallI = U'\u0131';

// Lithuanian keeps the dot of an i or j under an accent, so changing case there adds or drops a character. These are
// the three accented forms of I that Unicode has, and the combining marks.
bool MayNeedLithuanianRules(char32_t letter) {
  return letter == U'\u00cc' || letter == U'\u00cd' || letter == U'\u0128' ||
         (letter >= U'\u0300' && letter <= U'\u036f');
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

  // `text` must be valid UTF-8.
  std::string To(Case wanted, std::string_view text) const {
    std::u32string letters = utf8::utf8to32(text);
    if (is_lithuanian_ && std::ranges::any_of(letters, MayNeedLithuanianRules))
      Fail("locale is '", name_, "', whose rules for the accents in '", text, "' are not implemented");
    for (char32_t& letter : letters) letter = wanted == Case::kLower ? Lower(letter) : Upper(letter);
    return utf8::utf32to8(letters);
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
  char32_t Lower(char32_t letter) const {
    return is_turkic_ && letter == U'I' ? kDotlessSmallI : static_cast<char32_t>(towlower_l(letter, locale_.get()));
  }
  char32_t Upper(char32_t letter) const {
    return is_turkic_ && letter == U'i' ? kDottedCapitalI : static_cast<char32_t>(towupper_l(letter, locale_.get()));
  }

  std::string name_;
  bool is_turkic_ = false;
  bool is_lithuanian_ = false;
  std::unique_ptr<std::remove_pointer_t<locale_t>, Free> locale_;
};

class StringNormalizer {
 public:
  explicit StringNormalizer(Node node)
      : output_case_(Choice<Case>(node, "case_change_action", {"NONE", "LOWER", "UPPER"})) {
    const std::vector<std::string_view> stop_words = node.StringsAttr("stopwords");
    if (!stop_words.empty() && !Flag(node, "is_case_sensitive")) compared_case_ = Case::kLower;
    // A node that changes no case runs whatever locale it names.
    if (output_case_ != Case::kUnchanged || compared_case_ != Case::kUnchanged) {
      const std::string_view locale = node.StringAttr("locale", "");
      mapper_.emplace(locale.empty() ? "en_US" : locale);
    }
    for (size_t i = 0; i < stop_words.size(); ++i) {
      stop_words_.insert(InCase(compared_case_, stop_words[i], "stop word", i));
    }
  }

  void Run(const KernelContext& context) const {
    const Value input = context.Input(0);
    if (input.rank() != 1 && (input.rank() != 2 || input.dim(0) != 1))
      Fail("X has shape ", input.dims(), "; wanted [C] or [1,C]");
    const std::vector<std::string_view> words = input.strings();
    std::vector<std::string> kept;
    for (size_t i = 0; i < words.size(); ++i) {
      if (stop_words_.contains(InCase(compared_case_, words[i], "string", i))) continue;
      kept.push_back(InCase(output_case_, words[i], "string", i));
    }
    if (kept.empty()) kept.emplace_back();
    context.SetOutput(0, WithDim(input.dims(), input.rank() - 1, std::ssize(kept)), PackStrings(kept));
  }

 private:
  // `what` and `index` name the word in an error.
  std::string InCase(Case wanted, std::string_view word, std::string_view what, size_t index) const {
    if (wanted == Case::kUnchanged) return std::string(word);
    ExpectUtf8(word, what, index);
    return mapper_->To(wanted, word);
  }

  Case output_case_;
  Case compared_case_ = Case::kUnchanged;  // The case in which words are compared with the stop words.
  std::optional<CaseMapper> mapper_;
  std::unordered_set<std::string> stop_words_;
};

}  // namespace

Kernel PrepareStringNormalizer(const KernelSetup& setup) {
  return [normalizer = std::make_shared<const StringNormalizer>(setup.node)](const KernelContext& context) {
    normalizer->Run(context);
  };
}

}  // namespace mortise::aicpu
