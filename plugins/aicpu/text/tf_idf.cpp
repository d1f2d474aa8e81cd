// TfIdfVectorizer. Its n-grams are a trie in a table, which is made once however many lengths the texts have.
#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/attributes.hpp"
#include "ml/column.hpp"

namespace mortise::aicpu {
namespace {

// A token is named by its first position in the pool. An edge of the trie is keyed by the state that it leaves and a
// token, and the edge at position p leads to state p + 1. The root is state 0.
int64_t EdgeKey(int64_t state, int64_t token, int64_t pool_size) { return state * pool_size + token; }

struct Trie {
  static constexpr int64_t kPrefixOnly = -1;

  std::vector<int64_t> edges;
  std::vector<int64_t> grams;  // For each edge, the number of the n-gram that ends with it.
  int64_t gram_count = 0;
};

Trie BuildTrie(const Column& pool, Dims starts) {
  Trie trie;
  std::unordered_map<std::string_view, int64_t> tokens;
  std::unordered_map<int64_t, int64_t> edge_positions;
  for (int64_t at = 0; at < pool.size(); ++at) tokens.try_emplace(pool[at], at);
  for (int64_t length = 1; length <= std::ssize(starts); ++length) {
    const int64_t begin = starts[length - 1];
    const int64_t end = length < std::ssize(starts) ? starts[length] : pool.size();
    if (begin < 0 || begin > end || end > pool.size() || (end - begin) % length != 0)
      Invalid("ngram_counts does not fit a pool of ", pool.size());
    for (int64_t first = begin; first < end; first += length, ++trie.gram_count) {
      int64_t edge = -1;
      for (int64_t at = first; at < first + length; ++at) {
        const int64_t key = EdgeKey(edge + 1, tokens[pool[at]], pool.size());
        const auto [found, is_new] = edge_positions.try_emplace(key, std::ssize(trie.edges));
        edge = found->second;
        if (!is_new) continue;
        trie.edges.push_back(key);
        trie.grams.push_back(Trie::kPrefixOnly);
      }
      if (trie.grams[edge] == Trie::kPrefixOnly) trie.grams[edge] = trie.gram_count;
    }
  }
  return trie;
}

class TfIdfVectorizer {
 public:
  TfIdfVectorizer(Node node, TableReader table)
      : mode_(Choice<Mode>(node, "mode", {"TF", "IDF", "TFIDF"})),
        shortest_(node.IntAttr("min_gram_length")),
        longest_(node.IntAttr("max_gram_length")),
        most_skipped_(node.IntAttr("max_skip_count")),
        pool_(table),
        edges_(table),
        grams_(table.GetArray<int64_t>()),
        columns_(table.GetArray<int64_t>()),
        weights_(table.GetArray<float>()),
        width_(table.Get<int64_t>()) {}

  void operator()(const KernelContext& context) const {
    const Value input = context.Input(0);
    if (input.rank() != 1 && input.rank() != 2) Fail("X has shape ", input.dims(), "; wanted rank 1 or 2");
    const std::vector<int64_t> tokens = pool_.Find(Column(input));
    const int64_t length = input.dim(-1);
    const OutputElements<float> y(context.Output(0, WithDim(input.dims(), input.rank() - 1, width_)));
    std::ranges::fill(y, 0.0F);
    for (int64_t row = 0; row * width_ < y.size(); ++row) {
      for (int64_t skipped = 0; skipped <= std::min(most_skipped_, length); ++skipped) {
        ScoreGrams({tokens.data() + row * length, static_cast<size_t>(length)}, skipped + 1, y.data() + row * width_);
      }
    }
  }

 private:
  enum class Mode { kCount, kPresence, kWeightedCount };

  // Walks the trie from every start at once, taking each `step`th token.
  void ScoreGrams(Span<const int64_t> tokens, int64_t step, float* scores) const {
    struct Walk {
      int64_t next;  // The position of its next token.
      int64_t state;
    };
    std::vector<Walk> walks(tokens.size());
    for (int64_t start = 0; start < std::ssize(walks); ++start) walks[start] = {start, 0};
    std::vector<int64_t> keys;
    for (int64_t length = 1; length <= longest_ && !walks.empty(); ++length) {
      std::erase_if(walks, [&](const Walk& walk) {
        return walk.next >= std::ssize(tokens) || tokens[walk.next] == KeyIndex::kNotFound;
      });
      keys.clear();
      for (const Walk& walk : walks) keys.push_back(EdgeKey(walk.state, tokens[walk.next], pool_.size()));
      const std::vector<int64_t> edges = edges_.Find(Column::OfIntegers(keys));
      // A single token skips nothing, so it counts only once.
      const bool counts = length >= shortest_ && (length > 1 || step == 1);
      for (size_t i = 0; i < walks.size(); ++i) {
        const bool goes_on = edges[i] != KeyIndex::kNotFound;
        walks[i] = {goes_on ? walks[i].next + step : std::ssize(tokens), edges[i] + 1};
        if (goes_on && counts) Score(grams_[edges[i]], scores);
      }
    }
  }

  void Score(int64_t gram, float* scores) const {
    if (gram == Trie::kPrefixOnly) return;
    const float weight = mode_ == Mode::kCount || weights_.empty() ? 1 : weights_[gram];
    float& score = scores[columns_[gram]];
    score = mode_ == Mode::kPresence ? weight : score + weight;
  }

  Mode mode_;
  int64_t shortest_;
  int64_t longest_;
  int64_t most_skipped_;
  // These are read from the table in this order.
  KeyIndex pool_;
  KeyIndex edges_;
  Span<const int64_t> grams_;
  Span<const int64_t> columns_;  // By the number of the n-gram, as are the weights.
  Span<const float> weights_;
  int64_t width_;
};

}  // namespace

std::string TfIdfVectorizerTable(Node node) {
  const char* pool_name = node.Input(0).type() == DataType::kString ? "pool_strings" : "pool_int64s";
  if (!node.Attr(pool_name)) Invalid("an input of ", node.Input(0).type(), " needs the attribute ", pool_name);
  const Column pool(node.Attr(pool_name));
  const Trie trie = BuildTrie(pool, node.IntsAttr("ngram_counts"));
  const Span<const int64_t> columns = node.IntsAttr("ngram_indexes");
  const Span<const float> weights = node.FloatsAttr("weights");
  ExpectLength("ngram_indexes", columns.size(), trie.gram_count);
  if (node.Attr("weights")) ExpectLength("weights", weights.size(), trie.gram_count);
  if (columns.empty() || std::ranges::min(columns) < 0) Invalid("ngram_indexes is empty, or holds a negative index");

  TableWriter table;
  KeyIndex::Write(pool, KeyIndex::Repeats::kFirst, table);
  KeyIndex::Write(Column::OfIntegers(trie.edges), KeyIndex::Repeats::kFirst, table);
  table.PutArray<int64_t>(trie.grams);
  table.PutArray(columns);
  table.PutArray(weights);
  table.Put<int64_t>(std::ranges::max(columns) + 1);
  return std::move(table).Finish();
}

Kernel PrepareTfIdfVectorizer(const KernelSetup& setup) {
  return TfIdfVectorizer(setup.node, TableReader(setup.table));
}

}  // namespace mortise::aicpu
