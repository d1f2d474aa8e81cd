// TreeEnsemble, TreeEnsembleClassifier and TreeEnsembleRegressor: what they make of a forest's scores.
#include "ml/forest.hpp"

namespace mortise::aicpu {
namespace {

// A forest, and what is done to its scores.
template <class T>
struct Ensemble {
  static void Write(const Trees& trees, const std::vector<double>& base_values, PostTransform transform,
                    TableWriter& table) {
    Forest<T>::Write(trees, table);
    table.PutArray<T>(std::vector<T>(base_values.begin(), base_values.end()));
    table.Put(transform);
  }
  explicit Ensemble(TableReader& table)
      : forest(table), base_values(table.GetArray<T>()), transform(table.Get<PostTransform>()) {}

  void AddBaseValues(Span<T> scores) const {
    for (size_t i = 0; i < base_values.size(); ++i) scores[i] += base_values[i];
  }

  Forest<T> forest;
  Span<const T> base_values;  // Of the first scores.
  PostTransform transform;
};

std::string RegressionTable(Node node, const Trees& trees, PostTransform transform) {
  const std::vector<double> base_values = ListOrTensor(node, "base_values");
  if (!base_values.empty()) ExpectLength("base_values", base_values.size(), trees.target_count);
  TableWriter table;
  DispatchFeatures(node, [&]<class T> { Ensemble<T>::Write(trees, base_values, transform, table); });
  return std::move(table).Finish();
}

// Converters give a classifier of two classes votes for only one, and mean by them the score of the second. It is a
// probability if no vote is negative, and else a margin.
struct BinaryVotes {
  int32_t column = -1;  // The one that has the votes, or -1 for any other classifier.
  float threshold = 0;

  static BinaryVotes Of(const Trees& trees) {
    if (trees.target_count != 2 || trees.votes.empty()) return {};
    const int64_t column = trees.votes[0].target;
    if (std::ranges::any_of(trees.votes, [&](const Trees::Vote& vote) { return vote.target != column; })) return {};
    const bool is_margin = std::ranges::any_of(trees.votes, [](const Trees::Vote& vote) { return vote.weight < 0; });
    return {static_cast<int32_t>(column), is_margin ? 0.0F : 0.5F};
  }
};

// Completes a row's scores, and returns its class.
template <class T>
int64_t ClassifyByVotes(const Ensemble<T>& ensemble, BinaryVotes binary, Span<T> scores, const uint8_t* has_votes) {
  ensemble.AddBaseValues(scores);
  int64_t best = -1;
  if (binary.column >= 0) {
    best = scores[binary.column] > binary.threshold ? 1 : 0;
  } else {
    // A class with neither a vote nor a base value does not win, even if the scores of all others are negative.
    for (int64_t i = 0; i < std::ssize(scores); ++i) {
      const bool has_score = has_votes[i] != 0 || i < std::ssize(ensemble.base_values);
      if (has_score && (best < 0 || scores[i] > scores[best])) best = i;
    }
  }
  if (binary.column == 0 && ensemble.base_values.size() < 2) {
    const T first = binary.threshold > 0 ? 1 - scores[0] : -scores[0];
    CompleteBinaryScores(ensemble.transform, first, scores[0], scores.data());
  } else {
    TransformScores(ensemble.transform, scores);
  }
  return std::max<int64_t>(best, 0);
}

}  // namespace

std::string TreeEnsembleTable(Node node) {
  const int64_t transform = node.IntAttr("post_transform");
  if (transform < 0 || transform > 4) Invalid("attribute 'post_transform' is ", transform, "; wanted 0 to 4");
  return RegressionTable(node, ReadTreesByPositions(node), static_cast<PostTransform>(transform));
}

std::string TreeEnsembleRegressorTable(Node node) {
  return RegressionTable(node, ReadTreesByIds(node, "target", node.IntAttr("n_targets")), PostTransformOf(node));
}

Kernel PrepareTreeRegression(const KernelSetup& setup) {
  TableReader table(setup.table);
  return DispatchFeatures(setup.node, [&]<class T> {
    return Kernel([ensemble = Ensemble<T>(table)](const KernelContext& context) {
      const FeatureRows<T> x(context.Input(0));
      const OutputElements<T> y(context.Output(0, Ints{x.rows(), ensemble.forest.target_count()}));
      ensemble.forest.Score(context.pool(), x, y.data(), [&](int64_t, Span<T> scores, const uint8_t*) {
        ensemble.AddBaseValues(scores);
        TransformScores(ensemble.transform, scores);
      });
    });
  });
}

std::string TreeEnsembleClassifierTable(Node node) {
  const Column labels = ClassLabels(node);
  const Trees trees = ReadTreesByIds(node, "class", labels.size());
  const std::vector<double> base_values = ListOrTensor(node, "base_values");
  if (std::ssize(base_values) > labels.size()) ExpectLength("base_values", base_values.size(), labels.size());
  TableWriter table;
  labels.Write(table);
  table.Put(BinaryVotes::Of(trees));
  DispatchFeatures(node, [&]<class T> { Ensemble<T>::Write(trees, base_values, PostTransformOf(node), table); });
  return std::move(table).Finish();
}

Kernel PrepareTreeEnsembleClassifier(const KernelSetup& setup) {
  TableReader table(setup.table);
  const Column labels = Column::Read(table);
  const auto binary = table.Get<BinaryVotes>();
  return DispatchFeatures(setup.node, [&]<class T> {
    return Kernel([labels, binary, ensemble = Ensemble<T>(table)](const KernelContext& context) {
      const FeatureRows<T> x(context.Input(0));
      const OutputElements<T> z(context.Output(1, Ints{x.rows(), labels.size()}));
      std::vector<int64_t> classes(x.rows());
      ensemble.forest.Score(context.pool(), x, z.data(), [&](int64_t row, Span<T> scores, const uint8_t* has_votes) {
        classes[row] = ClassifyByVotes(ensemble, binary, scores, has_votes);
      });
      labels.Gather(classes, context, 0, Ints{x.rows()});
    });
  });
}

}  // namespace mortise::aicpu
