// LinearClassifier and LinearRegressor.
#include "linalg/matrix.hpp"
#include "ml/scores.hpp"

namespace mortise::aicpu {
namespace {

template <class T>
class LinearModel {
 public:
  static void Write(Node node, int64_t score_count, TableWriter& table) {
    const std::vector<T> coefficients = NumbersOf<T>(node.Attr("coefficients"));
    if (score_count < 1 || coefficients.empty() || coefficients.size() % score_count != 0) {
      Invalid("it has ", coefficients.size(), " coefficients; wanted a row of them for each of ", score_count,
              " scores");
    }
    std::vector<T> intercepts = NumbersOf<T>(node.Attr("intercepts"));
    if (intercepts.empty()) intercepts.resize(score_count);
    ExpectLength("intercepts", intercepts.size(), score_count);
    table.PutArray<T>(coefficients);
    table.PutArray<T>(intercepts);
    table.Put(PostTransformOf(node));
  }

  explicit LinearModel(TableReader& table)
      : coefficients_(table.GetArray<T>()), intercepts_(table.GetArray<T>()), transform_(table.Get<PostTransform>()) {}

  int64_t score_count() const { return std::ssize(intercepts_); }
  PostTransform transform() const { return transform_; }

  // Writes the scores, before their transform, at the start of each row of `width` values.
  void Score(const ThreadPool& pool, const FeatureRows<T>& x, T* scores, int64_t width) const {
    x.ExpectWidth(std::ssize(coefficients_) / score_count());
    for (int64_t row = 0; row < x.rows(); ++row) std::ranges::copy(intercepts_, scores + row * width);
    MultiplyAdd(pool, Matrix<const T>::RowMajor(x.data(), x.rows(), x.width()),
                Matrix<const T>::RowMajor(coefficients_.data(), score_count(), x.width()).Transposed(),
                Matrix<T>::RowMajor(scores, x.rows(), width).Block(0, 0, x.rows(), score_count()));
  }

 private:
  Span<const T> coefficients_;
  Span<const T> intercepts_;
  PostTransform transform_;
};

}  // namespace

std::string LinearClassifierTable(Node node) {
  const Column labels = ClassLabels(node);
  const bool has_one_score = labels.size() == 2 && node.FloatsAttr("intercepts").size() == 1;
  TableWriter table;
  labels.Write(table);
  DispatchFeatures(node, [&]<class T> { LinearModel<T>::Write(node, has_one_score ? 1 : labels.size(), table); });
  return std::move(table).Finish();
}

// `multi_class` says how the model was trained, and changes no result.
Kernel PrepareLinearClassifier(const KernelSetup& setup) {
  TableReader table(setup.table);
  const Column labels = Column::Read(table);
  return DispatchFeatures(setup.node, [&]<class T> {
    return Kernel([labels, model = LinearModel<T>(table)](const KernelContext& context) {
      const FeatureRows<T> x(context.Input(0));
      const OutputElements<T> z(context.Output(1, Ints{x.rows(), labels.size()}));
      model.Score(context.pool(), x, z.data(), labels.size());
      std::vector<int64_t> classes(x.rows());
      for (int64_t row = 0; row < x.rows(); ++row) {
        const Span<T> scores(z.data() + row * labels.size(), labels.size());
        if (model.score_count() < labels.size()) {
          classes[row] = scores[0] > 0 ? 1 : 0;
          CompleteBinaryScores<T>(model.transform(), 1 - scores[0], scores[0], scores.data());
        } else {
          classes[row] = BestClass(scores);
          TransformScores(model.transform(), scores);
        }
      }
      labels.Gather(classes, context, 0, Ints{x.rows()});
    });
  });
}

std::string LinearRegressorTable(Node node) {
  TableWriter table;
  DispatchFeatures(node, [&]<class T> { LinearModel<T>::Write(node, node.IntAttr("targets"), table); });
  return std::move(table).Finish();
}

Kernel PrepareLinearRegressor(const KernelSetup& setup) {
  TableReader table(setup.table);
  return DispatchFeatures(setup.node, [&]<class T> {
    return Kernel([model = LinearModel<T>(table)](const KernelContext& context) {
      const FeatureRows<T> x(context.Input(0));
      const int64_t width = model.score_count();
      const OutputElements<T> y(context.Output(0, Ints{x.rows(), width}));
      model.Score(context.pool(), x, y.data(), width);
      for (int64_t row = 0; row < x.rows(); ++row) {
        TransformScores(model.transform(), Span<T>(y.data() + row * width, width));
      }
    });
  });
}

}  // namespace mortise::aicpu
