// All the nodes that one recipe of an operator stands for, as factors that each have some levels.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "registry/store.hpp"
#include "tools/check/generate/form.hpp"
#include "tools/check/generate/input_spec.hpp"
#include "tools/check/generate/links.hpp"

namespace mortise::host {

struct Recipe;

// A level of each factor. Level 0 is the plainest.
using Row = std::vector<size_t>;

struct Factor {
  enum class Kind { kForm, kOpset, kType, kChain, kSetting, kInput, kSize, kProportions, kNumbers, kKnown, kContext };

  Kind kind;
  std::string name;
  std::vector<std::string> levels;
  size_t subject = 0;  // The position of an input, or the letter of a size.
};

// How much the model says of its inputs' shapes.
enum class Known { kShapes, kRanks, kNothing };

// What else the graph has.
enum class Context {
  kAlone,
  kBetweenNodes,  // The host may then let the node work in place.
  kOneValueTwice,
  kFirstValueIsOutput,  // These three put a chain's inner values to other uses.
  kLastValueIsOutput,
  kFirstValueIsRead,
};

// One node with what follows it, but without data.
struct Sketch {
  std::string domain;
  std::string type;
  int opset;
  std::vector<std::string> attributes;
  std::vector<InputSpec> inputs;
  size_t output_count;
  Chain chain;
  Known known = Known::kShapes;
  Context context = Context::kAlone;
  Sizes sizes;  // Those that are free to change.
};

std::string ToString(const Sketch& sketch);

class CaseSpace {
 public:
  // One for each of the operator's recipes, over the versions that the store lists, or with no store over all. Nodes
  // are followed by one of `chains`, if there are any.
  static std::vector<CaseSpace> Of(const std::string& domain, const std::string& type, const Store* store,
                                   const std::vector<Chain>& chains = {});

  const std::vector<Factor>& factors() const { return factors_; }
  size_t IndexOf(Factor::Kind kind) const;
  Row PlainestRow() const { return Row(factors_.size()); }

  // `sizes` override those of the row. Nothing if a level other than 0 does not apply, as one for an input that the
  // form lacks. What it gives need not be valid.
  std::optional<Sketch> SketchOf(const Row& row, const Sizes& sizes = {}) const;

 private:
  CaseSpace(std::string domain, std::string type, const Recipe& recipe, std::vector<int> opsets,
            std::vector<Chain> chains);

  void AddSettings(const Recipe& recipe);
  void AddInputs();
  void AddSizes(const Recipe& recipe);
  void AddSurroundings(const Recipe& recipe);
  int64_t SizeOf(char letter, const Row& row, const NodeForm& form) const;
  bool ApplyToInputs(const Row& row, Sketch& sketch) const;

  std::string domain_;
  std::string type_;
  std::vector<NodeForm> forms_;
  std::vector<int> opsets_;
  std::vector<DataType> types_;
  std::vector<Chain> chains_;
  std::vector<Numbers> numbers_;
  Sizes sizes_;
  std::vector<Factor> factors_;
};

// The size that every free axis reaches.
inline constexpr int64_t kLongAxis = 4099;

}  // namespace mortise::host
