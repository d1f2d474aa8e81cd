#include "ml/scores.hpp"

#include <limits>
#include <numbers>

#include "common/attributes.hpp"

namespace mortise::aicpu {
namespace {

// By Winitzki's approximation of the inverse error function, which is within 0.2%. ONNX's reference and ONNX Runtime
// both use it, so a more exact one would match neither.
double ProbitOf(double probability) {
  constexpr double kA = 0.147;
  const double logarithm = std::log(4 * probability * (1 - probability));
  const double b = 2 / (std::numbers::pi * kA) + logarithm / 2;
  return std::copysign(std::sqrt(2 * (std::sqrt(b * b - logarithm / kA) - b)), probability - 0.5);
}

template <class T>
void SoftmaxOfScores(Span<T> scores, bool keeps_zeros) {
  const auto is_kept_zero = [&](T score) { return keeps_zeros && std::abs(score) <= T(1e-7); };
  T largest = std::numeric_limits<T>::lowest();
  for (const T score : scores) largest = is_kept_zero(score) ? largest : std::max(largest, score);
  T sum = 0;
  for (T& score : scores) {
    score = is_kept_zero(score) ? 0 : std::exp(score - largest);
    sum += score;
  }
  if (sum == 0) return;
  for (T& score : scores) score /= sum;
}

}  // namespace

Column ClassLabels(Node node) {
  const Value labels = OneOf(node, {"classlabels_strings", "classlabels_int64s", "classlabels_ints"});
  if (!labels) Invalid("it has no class labels");
  return Column(labels);
}

PostTransform PostTransformOf(Node node) {
  return Choice<PostTransform>(node, "post_transform", {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"});
}

template <class T>
void TransformScores(PostTransform transform, Span<T> scores) {
  using enum PostTransform;
  if (transform == kProbit) {
    for (T& score : scores) score = static_cast<T>(ProbitOf(score));
  }
  if (scores.size() < 2) return;
  if (transform == kLogistic) {
    for (T& score : scores) score = LogisticOf(score);
  }
  if (transform == kSoftmax || transform == kSoftmaxZero) SoftmaxOfScores(scores, transform == kSoftmaxZero);
}

template <class T>
void CompleteBinaryScores(PostTransform transform, T first, T second, T* scores) {
  scores[0] = transform == PostTransform::kLogistic ? -second : first;
  scores[1] = second;
  if (transform == PostTransform::kLogistic || transform == PostTransform::kProbit) {
    TransformScores<T>(transform, {scores, 2});
  }
}

template void TransformScores(PostTransform, Span<float>);
template void TransformScores(PostTransform, Span<double>);
template void CompleteBinaryScores(PostTransform, float, float, float*);
template void CompleteBinaryScores(PostTransform, double, double, double*);

}  // namespace mortise::aicpu
