// SVMClassifier and SVMRegressor, laid out as LIBSVM's models are.
#include <numeric>

#include "common/parallel.hpp"
#include "ml/coupling.hpp"
#include "ml/support_vectors.hpp"

namespace mortise::aicpu {
namespace {

// Coefficients are large and of both signs, so their sum is taken in float64.
template <class T>
double WeightedSum(const float* coefficients, const T* values, int64_t begin, int64_t end) {
  double sum = 0;
  for (int64_t i = begin; i < end; ++i) sum += static_cast<double>(coefficients[i]) * values[i];
  return sum;
}

// Calls visit(row, the kernel's value for each vector).
template <class T, class Visit>
void CompareRows(ThreadPool pool, const SupportVectors<T>& vectors, const FeatureRows<T>& x, const Visit& visit) {
  x.ExpectWidth(vectors.width());
  ParallelRanges(pool, x.rows(), vectors.count() * vectors.width(), [&](int64_t begin, int64_t end) {
    std::vector<T> values(vectors.count());
    for (int64_t row = begin; row < end; ++row) {
      vectors.Compare(x[row], values);
      visit(row, values.data());
    }
  });
}

// One machine for each pair of classes, which votes for one of the two. Without support vectors, one for each class.
class PairwiseMachines {
 public:
  // Returns the number of support vectors.
  static int64_t Write(Node node, int64_t classes, TableWriter& table) {
    std::vector<int64_t> starts{0};
    for (const int64_t count : node.IntsAttr("vectors_per_class")) {
      if (count < 0 || std::cmp_greater(count, node.FloatsAttr("support_vectors").size())) {
        Invalid("attribute 'vectors_per_class' has ", count, ", which is no count of its support vectors");
      }
      starts.push_back(starts.back() + count);
    }
    const bool is_linear = starts.back() == 0;
    const size_t pairs = classes * (classes - 1) / 2;
    const auto put = [&](const char* name, size_t wanted) {
      ExpectLength(name, node.FloatsAttr(name).size(), wanted);
      table.PutArray(node.FloatsAttr(name));
    };
    if (!is_linear) ExpectLength("vectors_per_class", starts.size() - 1, classes);
    if (!is_linear && classes < 2) Invalid("it has one class; wanted at least two");
    table.Put(classes);
    table.Put(PostTransformOf(node));
    table.PutArray<int64_t>(starts);
    put("coefficients", is_linear ? node.FloatsAttr("coefficients").size() : Product(Ints{classes - 1, starts.back()}));
    put("rho", is_linear ? std::max<size_t>(node.FloatsAttr("rho").size(), 1) : pairs);
    for (const char* name : {"prob_a", "prob_b"}) put(name, is_linear || node.FloatsAttr("prob_a").empty() ? 0 : pairs);
    const bool has_no_negative = std::ranges::all_of(node.FloatsAttr("coefficients"), [](float c) { return c >= 0; });
    table.Put(has_no_negative ? std::nextafter(0.5F, 0.0F) : 0.0F);
    return starts.back();
  }

  explicit PairwiseMachines(TableReader& table)
      : classes_(table.Get<int64_t>()),
        transform_(table.Get<PostTransform>()),
        starts_(table.GetArray<int64_t>()),
        coefficients_(table.GetArray<float>()),
        rho_(table.GetArray<float>()),
        slopes_(table.GetArray<float>()),
        offsets_(table.GetArray<float>()),
        linear_threshold_(table.Get<float>()) {}

  int64_t score_count() const { return is_linear() || !slopes_.empty() || classes_ == 2 ? classes_ : std::ssize(rho_); }

  // Writes a row's scores, and returns its class.
  template <class T>
  int64_t Classify(const T* kernel_values, Span<double> scores) const {
    if (is_linear()) return ClassifyLinear(kernel_values, scores);
    std::vector<double> margins;
    std::vector<int64_t> votes(classes_);
    margins.reserve(rho_.size());
    const auto side = [&](int64_t own, int64_t row) {
      return WeightedSum(coefficients_.data() + row * starts_.back(), kernel_values, starts_[own], starts_[own + 1]);
    };
    for (int64_t i = 0; i < classes_; ++i) {
      for (int64_t j = i + 1; j < classes_; ++j) {
        margins.push_back(side(i, j - 1) + side(j, i) + rho_[margins.size()]);
        ++votes[margins.back() > 0 ? i : j];
      }
    }
    WriteScores(margins, scores);
    return BestClass(Span<int64_t>(votes));
  }

 private:
  bool is_linear() const { return starts_.back() == 0; }

  template <class T>
  int64_t ClassifyLinear(const T* products, Span<double> scores) const {
    for (int64_t i = 0; i < classes_; ++i) scores[i] = products[i] + rho_[0];
    const int64_t best = BestClass(scores);
    // Of two classes, ONNX Runtime takes a high score for the second one's, whichever has it.
    const bool is_second = classes_ == 2 && scores[best] > linear_threshold_;
    TransformScores(transform_, scores);
    return is_second ? 1 : best;
  }

  void WriteScores(Span<double> margins, Span<double> scores) const {
    if (!slopes_.empty()) {
      for (size_t i = 0; i < margins.size(); ++i) margins[i] = LogisticOf(-(margins[i] * slopes_[i] + offsets_[i]));
      CoupleProbabilities(margins, scores);
    } else if (classes_ == 2) {
      const double first = transform_ == PostTransform::kNone ? -margins[0] : 1 - margins[0];
      return CompleteBinaryScores(transform_, first, margins[0], scores.data());
    } else {
      std::ranges::copy(margins, scores.begin());
    }
    TransformScores(transform_, scores);
  }

  int64_t classes_;
  PostTransform transform_;
  Span<const int64_t> starts_;      // Of each class's vectors, and then their end.
  Span<const float> coefficients_;  // As [classes - 1, vectors]: each vector's against each class but its own.
  Span<const float> rho_;
  Span<const float> slopes_;  // With the offsets, Platt's scaling of each pair's margin. Empty if there is none.
  Span<const float> offsets_;
  float linear_threshold_;
};

}  // namespace

std::string SVMClassifierTable(Node node) {
  const Column labels = ClassLabels(node);
  TableWriter table;
  labels.Write(table);
  const int64_t vector_count = PairwiseMachines::Write(node, labels.size(), table);
  DispatchFeatures(node, [&]<class T> { SupportVectors<T>::Write(node, vector_count, labels.size(), table); });
  return std::move(table).Finish();
}

Kernel PrepareSVMClassifier(const KernelSetup& setup) {
  TableReader table(setup.table);
  const Column labels = Column::Read(table);
  const PairwiseMachines machines(table);
  return DispatchFeatures(setup.node, [&]<class T> {
    return Kernel([labels, machines, vectors = SupportVectors<T>(table)](const KernelContext& context) {
      const FeatureRows<T> x(context.Input(0));
      const int64_t width = machines.score_count();
      const OutputElements<double> z(context.Output(1, Ints{x.rows(), width}));
      std::vector<int64_t> classes(x.rows());
      CompareRows(context.pool(), vectors, x, [&](int64_t row, const T* values) {
        classes[row] = machines.Classify(values, Span<double>(z.data() + row * width, width));
      });
      labels.Gather(classes, context, 0, Ints{x.rows()});
    });
  });
}

std::string SVMRegressorTable(Node node) {
  const int64_t count = node.IntAttr("n_supports");
  if (count < 0) Invalid("attribute 'n_supports' is ", count, "; wanted 0 or more");
  if (count > 0) ExpectLength("coefficients", node.FloatsAttr("coefficients").size(), count);
  ExpectLength("rho", node.FloatsAttr("rho").size(), 1);
  constexpr std::array kOnlyTerm{1.0F};
  TableWriter table;
  table.PutArray(count > 0 ? node.FloatsAttr("coefficients") : Span<const float>(kOnlyTerm));
  table.Put(node.FloatsAttr("rho")[0]);
  table.Put(PostTransformOf(node));
  DispatchFeatures(node, [&]<class T> { SupportVectors<T>::Write(node, count, 1, table); });
  return std::move(table).Finish();
}

Kernel PrepareSVMRegressor(const KernelSetup& setup) {
  TableReader table(setup.table);
  const Span<const float> coefficients = table.GetArray<float>();
  const auto rho = table.Get<float>();
  const auto transform = table.Get<PostTransform>();
  const bool gives_sign = Flag(setup.node, "one_class");
  return DispatchFeatures(setup.node, [&]<class T> {
    return Kernel([=, vectors = SupportVectors<T>(table)](const KernelContext& context) {
      const FeatureRows<T> x(context.Input(0));
      float* y = context.Output(0, Ints{x.rows(), 1}).template mutable_data<float>();
      CompareRows(context.pool(), vectors, x, [&](int64_t row, const T* values) {
        double score = WeightedSum(coefficients.data(), values, 0, vectors.count()) + rho;
        if (gives_sign) score = score > 0 ? 1 : -1;
        TransformScores<double>(transform, {&score, 1});
        y[row] = static_cast<float>(score);
      });
    });
  });
}

}  // namespace mortise::aicpu
