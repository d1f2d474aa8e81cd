#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "common/function_ref.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

// Strings or integers as bytes that can be joined into an n-gram without ambiguity.
std::vector<std::string> Tokens(Value value) {
  std::vector<std::string> tokens;
  if (value && value.type() == DataType::kString) {
    for (const std::string_view word : value.strings()) tokens.push_back(StrCat(word.size(), ":", word));
  } else {
    for (const int64_t number : Elements<int64_t>(value)) tokens.push_back(StrCat(number, ","));
  }
  return tokens;
}

// Each n-gram of the pool, and its number in the pool.
std::unordered_map<std::string, size_t> NumberGrams(Node node) {
  const bool has_strings = node.Input(0).type() == DataType::kString;
  const char* pool_name = has_strings ? "pool_strings" : "pool_int64s";
  if (!node.Attr(pool_name)) Fail("an input of ", node.Input(0).type(), " needs the attribute ", pool_name);
  const std::vector<std::string> pool = Tokens(node.Attr(pool_name));
  const Dims starts = node.IntsAttr("ngram_counts");
  std::unordered_map<std::string, size_t> grams;
  size_t count = 0;
  for (int64_t length = 1; length <= std::ssize(starts); ++length) {
    const int64_t begin = starts[length - 1];
    const int64_t end = length < std::ssize(starts) ? starts[length] : std::ssize(pool);
    if (begin < 0 || begin > end || end > std::ssize(pool) || (end - begin) % length != 0)
      Fail("ngram_counts does not fit a pool of ", pool.size());
    for (int64_t at = begin; at < end; at += length) {
      std::string gram;
      for (int64_t i = 0; i < length; ++i) gram += pool[at + i];
      grams.emplace(gram, count++);
    }
  }
  ExpectSize(node.Attr("ngram_indexes"), "ngram_indexes", static_cast<int64_t>(count));
  ExpectSize(node.Attr("weights"), "weights", static_cast<int64_t>(count));
  return grams;
}

void ForEachGram(Node node, Span<const std::string> tokens, FunctionRef<void(const std::string&)> visit) {
  const int64_t size = std::ssize(tokens);
  const int64_t shortest = node.IntAttr("min_gram_length");
  const int64_t longest = node.IntAttr("max_gram_length");
  const int64_t most_skipped = std::min(node.IntAttr("max_skip_count"), size);
  for (int64_t skipped = 0; skipped <= most_skipped; ++skipped) {
    for (int64_t start = 0; start < size; ++start) {
      std::string gram;
      for (int64_t at = start, length = 1; at < size && length <= longest; at += skipped + 1, ++length) {
        gram += tokens[at];
        if (length >= shortest && (length > 1 || skipped == 0)) visit(gram);
      }
    }
  }
}

class TfIdfVectorizer {
 public:
  explicit TfIdfVectorizer(Node node)
      : mode_(Choice<Mode>(node, "mode", {"TF", "IDF", "TFIDF"})),
        grams_(NumberGrams(node)),
        columns_(node.IntsAttr("ngram_indexes")),
        weights_(node.FloatsAttr("weights")) {
    if (columns_.empty() || std::ranges::min(columns_) < 0) Fail("ngram_indexes is empty, or holds a negative index");
    width_ = std::ranges::max(columns_) + 1;
  }

  void operator()(const KernelContext& context) const {
    const Value input = context.Input(0);
    if (input.rank() != 1 && input.rank() != 2) Fail("X has shape ", input.dims(), "; wanted rank 1 or 2");
    const std::vector<std::string> tokens = Tokens(input);
    const auto length = static_cast<size_t>(input.dim(-1));
    const OutputElements<float> y(context.Output(0, WithDim(input.dims(), input.rank() - 1, width_)));
    std::ranges::fill(y, 0.0F);
    for (int64_t row = 0; row * width_ < y.size(); ++row) {
      ForEachGram(context.node(), {tokens.data() + row * length, length}, [&](const std::string& gram) {
        const auto found = grams_.find(gram);
        if (found == grams_.end()) return;
        const float weight = mode_ == Mode::kCount || weights_.empty() ? 1 : weights_[found->second];
        float& score = y[row * width_ + columns_[found->second]];
        score = mode_ == Mode::kPresence ? weight : score + weight;
      });
    }
  }

 private:
  enum class Mode { kCount, kPresence, kWeightedCount };

  Mode mode_;
  std::unordered_map<std::string, size_t> grams_;
  // The output column and the weight of each n-gram, by its number. They are borrowed from the node.
  Dims columns_;
  Span<const float> weights_;
  int64_t width_;
};

}  // namespace

Kernel PrepareTfIdfVectorizer(const KernelSetup& setup) { return TfIdfVectorizer(setup.node); }

}  // namespace mortise::aicpu
