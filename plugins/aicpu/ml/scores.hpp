// What the models share: rows of features, labels, and the transforms of their scores. Where the standard leaves a
// case open, these do as ONNX Runtime does, since converters are written against it.
#pragma once

#include <algorithm>
#include <cmath>

#include "ml/column.hpp"

namespace mortise::aicpu {

// Calls `body`, a lambda such as [&]<class T> { ... }, with the type that a model computes in. Its scores and
// parameters are float32, so only an input of float64 asks for more.
template <class Body>
auto DispatchFeatures(Node node, const Body& body) {
  if (node.Input(0).type() == DataType::kFloat64) return body.template operator()<double>();
  return body.template operator()<float>();
}

// An input of [rows, features], or of [features] for one row.
template <class T>
class FeatureRows {
 public:
  explicit FeatureRows(Value x) : elements_(x) {
    if (x.rank() != 1) ExpectRank(x, "X", 2);
    rows_ = x.rank() == 1 ? 1 : x.dim(0);
    width_ = x.dim(-1);
  }

  int64_t rows() const { return rows_; }
  int64_t width() const { return width_; }
  const T* data() const { return elements_.data(); }
  Span<const T> operator[](int64_t row) const { return {data() + row * width_, static_cast<size_t>(width_)}; }
  void ExpectWidth(int64_t wanted) const {
    if (width_ != wanted) Fail("a row of X has ", width_, " values; wanted ", wanted);
  }

 private:
  Elements<T> elements_;
  int64_t rows_;
  int64_t width_;
};

// Never empty.
Column ClassLabels(Node node);

// In the order of TreeEnsemble's numbers.
enum class PostTransform : uint8_t { kNone, kSoftmax, kLogistic, kSoftmaxZero, kProbit };

PostTransform PostTransformOf(Node node);

// The scores of one row, in place. A lone score is changed only by kProbit.
template <class T>
void TransformScores(PostTransform transform, Span<T> scores);

// A classifier of two classes may compute only the second one's score. `first` is the other's, unless that is
// kLogistic.
template <class T>
void CompleteBinaryScores(PostTransform transform, T first, T second, T* scores);

// The first of the largest.
template <class T>
int64_t BestClass(Span<T> scores) {
  return std::ranges::max_element(scores) - scores.begin();
}

template <class T>
T LogisticOf(T x) {
  return 1 / (1 + std::exp(-x));
}

}  // namespace mortise::aicpu
