#include "tools/check/generate/space.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <set>

#include "base/error.hpp"
#include "frontend/one_node.hpp"
#include "ops/op_def.hpp"
#include "ops/schema.hpp"

namespace mortise::host {
namespace {

using Kind = Factor::Kind;

enum InputLevel : size_t { kAsWritten, kOtherwiseGiven, kLeftOut };

// After the recipe's own size: the least, a whole number of tiles, some past a tile, and past every tile.
constexpr std::array<int64_t, 4> kSizeLevels{1, 32, 67, kLongAxis};
// For all the sizes that are at level 0. The last two differ from letter to letter.
constexpr std::array<int64_t, 6> kProportions{1, 8, 16, 64, 19, 131};

bool IsLetter(char character) { return std::isupper(static_cast<unsigned char>(character)) != 0; }
bool IsBinding(std::string_view item) { return item.size() > 2 && IsLetter(item[0]) && item[1] == '='; }
std::string_view NameOfItem(std::string_view item) { return item.substr(0, item.find('=')); }

// For each version from opset 7 on, newest first, the last opset that has it.
std::vector<int> OpsetsToTry(const std::string& domain, const std::string& type, const Store* store) {
  const int oldest = domain.empty() ? 7 : 1;
  std::vector<int> opsets;
  int opset = NewestOpsetOf(domain);
  while (const onnx::OpSchema* schema = opset >= oldest ? FindSchema(domain, type, opset) : nullptr) {
    if (store == nullptr || store->Find({domain, type, schema->since_version()}) != nullptr) opsets.push_back(opset);
    opset = schema->since_version() - 1;
  }
  return opsets;
}

std::vector<DataType> TypesToTry(const onnx::OpSchema& schema) {
  using enum DataType;
  std::vector<DataType> types{kFloat32, kUint8, kInt8,   kInt32,  kInt64,  kFloat16, kBFloat16,
                              kFloat64, kInt16, kUint16, kUint32, kUint64, kBool};
  std::erase_if(types, [&](DataType type) {
    const std::string name = SchemaTypeName(type);
    return std::ranges::none_of(schema.typeConstraintParams(), [&](const auto& constraint) {
      return std::ranges::contains(constraint.allowed_type_strs, name);
    });
  });
  return types;
}

// Values other than the default, if the schema alone tells that they are valid.
std::vector<std::string> OtherValuesOf(const onnx::OpSchema::Attribute& attribute) {
  constexpr std::array kCounts{"group",      "block_size",    "output_dtype", "precision",
                               "stash_type", "training_mode", "spatial"};
  const onnx::AttributeProto& fallback = attribute.default_value;
  if (attribute.name == "axis") return {"0", "1", "2", "-1", "-2"};
  if (fallback.has_f() && std::abs(fallback.f()) < 100)
    return {StrCat(fallback.f() + 0.375F), StrCat(fallback.f() + 1.5F)};
  if (fallback.has_i() && attribute.name == "p") return {"1"};
  if (fallback.has_i() && (fallback.i() == 0 || fallback.i() == 1) && !std::ranges::contains(kCounts, attribute.name))
    return {StrCat(1 - fallback.i())};
  return {};
}

// Replaces the products of letters in an attribute's value, as in "kernel_shape=[R,S]".
std::string WithSizes(const std::string& attribute, const std::function<int64_t(char)>& size_of) {
  const size_t value = attribute.find('=') + 1;
  if (attribute.contains('"') || std::none_of(attribute.begin() + value, attribute.end(), IsLetter)) return attribute;
  const bool is_list = attribute[value] == '[';
  const std::string products =
      is_list ? attribute.substr(value + 1, attribute.size() - value - 2) : attribute.substr(value);
  const std::string numbers =
      Join(Fields(products, ","), ",", [&](const std::string& each) { return EvaluateSize(each, size_of); });
  return attribute.substr(0, value) + (is_list ? StrCat("[", numbers, "]") : numbers);
}

template <class Items, class ToText>
std::vector<std::string> Texts(const Items& items, const ToText& to_text) {
  std::vector<std::string> texts;
  texts.reserve(std::size(items));
  for (const auto& item : items) texts.push_back(StrCat(to_text(item)));
  return texts;
}

}  // namespace

std::string ToString(const Sketch& sketch) {
  constexpr std::array kKnown{"", ", with open dimensions", ", with shapes known only when run"};
  constexpr std::array kContexts{"",
                                 ", between other nodes",
                                 ", with one value as two inputs",
                                 ", whose own result is an output too",
                                 ", whose last node's input is an output too",
                                 ", whose own result is read by another node too"};
  constexpr std::array kNumbers{"",
                                ", with all digits in use",
                                ", with many zeros",
                                ", with large values",
                                ", with NaN and infinity",
                                ", with a row of NaN"};
  const std::string attributes = Join(sketch.attributes, ", ", std::identity());
  return StrCat(sketch.type, attributes.empty() ? "" : StrCat("<", attributes, ">"), "(",
                Join(sketch.inputs, ", ", [](const InputSpec& input) { return ToString(input); }), ") at opset ",
                sketch.opset, sketch.chain.empty() ? "" : ", followed by ", ToString(sketch.chain),
                kNumbers[sketch.inputs.empty() ? 0 : std::to_underlying(sketch.inputs[0].numbers)],
                kKnown[std::to_underlying(sketch.known)], kContexts[std::to_underlying(sketch.context)]);
}

std::vector<CaseSpace> CaseSpace::Of(const std::string& domain, const std::string& type, const Store* store,
                                     const std::vector<Chain>& chains) {
  const OpDef* def = FindOpDef(domain, type);
  const std::vector<int> opsets = OpsetsToTry(domain, type, store);
  std::vector<CaseSpace> spaces;
  for (size_t i = 0; def != nullptr && !opsets.empty() && i < def->recipes.size(); ++i)
    spaces.push_back(CaseSpace(domain, type, def->recipes[i], opsets, chains));
  return spaces;
}

CaseSpace::CaseSpace(std::string domain, std::string type, const Recipe& recipe, std::vector<int> opsets,
                     std::vector<Chain> chains)
    : domain_(std::move(domain)),
      type_(std::move(type)),
      forms_(recipe.nodes.begin(), recipe.nodes.end()),
      opsets_(std::move(opsets)),
      types_(TypesToTry(*FindSchema(domain_, type_, opsets_[0]))),
      chains_(std::move(chains)) {
  if (types_.empty()) types_ = {DataType::kFloat32};
  if (chains_.empty()) chains_.emplace_back();
  factors_ = {{Kind::kForm, "form", Texts(recipe.nodes, std::identity())},
              {Kind::kOpset, "opset", Texts(opsets_, std::identity())},
              {Kind::kType, "type", Texts(types_, std::identity())},
              {Kind::kChain, "chain", Texts(chains_, [](const Chain& chain) { return ToString(chain); })}};
  AddSettings(recipe);
  AddInputs();
  AddSizes(recipe);
  AddSurroundings(recipe);
}

void CaseSpace::AddSettings(const Recipe& recipe) {
  std::set<std::string, std::less<>> named;
  for (const std::string_view setting : recipe.settings) {
    Factor& factor = factors_.emplace_back(Kind::kSetting, "", Fields(setting, ";"));
    for (const std::string& level : factor.levels) {
      for (const std::string& item : Fields(level, ", ")) {
        named.emplace(NameOfItem(item));
        if (factor.name.empty() || (factor.name.size() == 1 && !IsBinding(item))) factor.name = NameOfItem(item);
      }
    }
  }
  std::map<std::string, std::vector<std::string>> others;  // In name order, unlike a schema's attributes.
  for (const int opset : opsets_) {
    for (const auto& [name, attribute] : FindSchema(domain_, type_, opset)->attributes())
      others.try_emplace(name, OtherValuesOf(attribute));
  }
  for (const auto& [name, values] : others) {
    if (values.empty() || named.contains(name)) continue;
    Factor& factor = factors_.emplace_back(Kind::kSetting, name, std::vector<std::string>{""});
    for (const std::string& value : values) factor.levels.push_back(StrCat(name, "=", value));
  }
}

void CaseSpace::AddInputs() {
  const auto& formal = FindSchema(domain_, type_, opsets_[0])->inputs();
  const size_t count =
      std::ranges::max(forms_, {}, [](const NodeForm& form) { return form.inputs.size(); }).inputs.size();
  for (size_t i = 0; i < count; ++i) {
    Factor factor{Kind::kInput, StrCat("input ", i), {"as written", "constant for variable, or the reverse"}, i};
    if (i < formal.size() && formal[i].GetOption() == onnx::OpSchema::Optional) factor.levels.emplace_back("absent");
    factors_.push_back(std::move(factor));
  }
}

void CaseSpace::AddSizes(const Recipe& recipe) {
  for (const std::string& item : Fields(recipe.sizes, ", ")) sizes_[item[0]] = std::stoll(item.substr(2));
  std::set<char> letters(std::from_range, sizes_ | std::views::keys);
  for (NodeForm& form : forms_) {
    if (recipe.sizes.empty() && !recipe.keeps_sizes) form.NameSizes();
    letters.insert_range(form.sizes | std::views::keys);
  }
  for (const char letter : letters) {
    Factor& factor = factors_.emplace_back(Kind::kSize, StrCat("size ", std::string(1, letter)),
                                           Texts(kSizeLevels, std::identity()), letter);
    factor.levels.insert(factor.levels.begin(), "small");
  }
  Factor& proportions = factors_.emplace_back(Kind::kProportions, "other sizes", std::vector<std::string>{"small"});
  if (!letters.empty()) proportions.levels.append_range(Texts(kProportions, std::identity()));
}

void CaseSpace::AddSurroundings(const Recipe& recipe) {
  constexpr std::array kNames{"sixteenths", "all digits", "sparse", "large", "NaN and infinity", "a row of NaN"};
  numbers_ = {Numbers::kSixteenths, Numbers::kAllDigits, Numbers::kSparse};
  if (!recipe.keeps_sizes) numbers_.push_back(Numbers::kLarge);
  if (recipe.has_special_values) numbers_.push_back(Numbers::kSpecial);
  if (recipe.spreads_nan) numbers_.push_back(Numbers::kNanRow);
  factors_.push_back(
      {Kind::kNumbers, "numbers", Texts(numbers_, [&](Numbers each) { return kNames[std::to_underlying(each)]; })});
  factors_.push_back({Kind::kKnown, "shapes", {"fixed", "open dimensions", "unknown rank"}});
  Factor context{Kind::kContext, "graph", {"alone", "between nodes", "one value twice"}};
  if (!chains_[0].empty())
    context.levels.append_range(
        std::array{"first value is an output", "last value is an output", "first value is read twice"});
  factors_.push_back(std::move(context));
}

size_t CaseSpace::IndexOf(Kind kind) const {
  return std::ranges::find(factors_, kind, &Factor::kind) - factors_.begin();
}

int64_t CaseSpace::SizeOf(char letter, const Row& row, const NodeForm& form) const {
  const auto is_its = [&](const Factor& factor) {
    return factor.kind == Kind::kSize && std::cmp_equal(factor.subject, +letter);
  };
  const size_t factor = std::ranges::find_if(factors_, is_its) - factors_.begin();
  const size_t proportions = row[IndexOf(Kind::kProportions)];
  if (row.at(factor) == 0 && proportions == 0) return (form.sizes.empty() ? sizes_ : form.sizes).at(letter);
  const int64_t size = row[factor] > 0 ? kSizeLevels[row[factor] - 1] : kProportions[proportions - 1];
  // Ragged sizes differ, so that no two axes can be mistaken for each other.
  return size > 1 && size % 2 == 1 ? size + 2 * static_cast<int64_t>(factor - IndexOf(Kind::kSize)) : size;
}

bool CaseSpace::ApplyToInputs(const Row& row, Sketch& sketch) const {
  std::vector<InputSpec>& inputs = sketch.inputs;
  for (const auto& [factor, level] : std::views::zip(factors_, row)) {
    if (factor.kind != Kind::kInput || level == kAsWritten) continue;
    if (factor.subject >= inputs.size() || inputs[factor.subject].is_absent()) return false;
    InputSpec& input = inputs[factor.subject];
    if (level == kOtherwiseGiven) input.is_constant = !input.is_constant;
    if (level == kLeftOut) input = {};
  }
  while (!inputs.empty() && inputs.back().is_absent()) inputs.pop_back();
  const Numbers numbers = numbers_[row[IndexOf(Kind::kNumbers)]];
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool is_operand = !inputs[i].listed && !inputs[i].marks.contains('+');
    if (i == 0 || numbers < Numbers::kLarge || (numbers == Numbers::kSpecial && is_operand))
      inputs[i].numbers = numbers;
  }
  if (sketch.context != Context::kOneValueTwice) return true;
  return inputs.size() > 1 && !inputs[1].listed && inputs[0].marks == inputs[1].marks &&
         inputs[0].bound == inputs[1].bound &&
         std::tie(inputs[0].type, inputs[0].shape) == std::tie(inputs[1].type, inputs[1].shape);
}

std::optional<Sketch> CaseSpace::SketchOf(const Row& row, const Sizes& sizes) const {
  const NodeForm& form = forms_[row[IndexOf(Kind::kForm)]];
  Sketch sketch{.domain = domain_,
                .type = type_,
                .opset = opsets_[row[IndexOf(Kind::kOpset)]],
                .attributes = form.attributes,
                .output_count = form.output_count,
                .chain = chains_[row[IndexOf(Kind::kChain)]],
                .known = static_cast<Known>(row[IndexOf(Kind::kKnown)]),
                .context = static_cast<Context>(row[IndexOf(Kind::kContext)])};
  std::map<char, std::string> bindings;
  for (const auto& [factor, level] : std::views::zip(factors_, row)) {
    if (factor.kind != Kind::kSetting) continue;
    for (const std::string& item : Fields(factor.levels[level], ", ")) {
      if (std::ranges::contains(sketch.attributes, NameOfItem(item), NameOfItem)) return std::nullopt;
      IsBinding(item) ? void(bindings[item[0]] = item.substr(2)) : sketch.attributes.push_back(item);
    }
  }
  const std::function<int64_t(char)> size_of = [&](char letter) {
    if (bindings.contains(letter)) return EvaluateSize(bindings.at(letter), size_of);
    return sketch.sizes[letter] = sizes.contains(letter) ? sizes.at(letter) : SizeOf(letter, row, form);
  };
  for (const std::string& input : form.inputs)
    sketch.inputs.push_back(InputSpec::Parse(input, types_[row[IndexOf(Kind::kType)]], size_of));
  for (std::string& attribute : sketch.attributes) attribute = WithSizes(attribute, size_of);
  for (const auto& [factor, level] : std::views::zip(factors_, row)) {
    if (factor.kind == Kind::kSize && level > 0 && !sketch.sizes.contains(static_cast<char>(factor.subject)))
      return std::nullopt;
  }
  return ApplyToInputs(row, sketch) ? std::optional(std::move(sketch)) : std::nullopt;
}

}  // namespace mortise::host
