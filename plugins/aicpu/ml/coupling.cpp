// The second method of Wu, Lin and Weng, "Probability estimates for multi-class classification by pairwise coupling"
// (2004). It minimises p'Qp over the p that sum to 1, one coordinate at a time.
#include "ml/coupling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace mortise::aicpu {

void CoupleProbabilities(Span<const double> pairwise, Span<double> probabilities) {
  // LIBSVM's limits. It stops well short of the minimum, so others would not give what a model gave in training.
  constexpr double kLeastProbability = 1e-7;
  constexpr double kTolerance = 0.005;
  constexpr int kMostSweeps = 100;

  const Span<double> p = probabilities;
  const size_t count = p.size();
  std::vector<double> q(count * count);
  for (size_t i = 0, pair = 0; i < count; ++i) {
    for (size_t j = i + 1; j < count; ++j) {
      const double wins = std::clamp(pairwise[pair++], kLeastProbability, 1 - kLeastProbability);
      q[i * count + i] += (1 - wins) * (1 - wins);
      q[j * count + j] += wins * wins;
      q[i * count + j] = q[j * count + i] = -wins * (1 - wins);
    }
  }

  std::ranges::fill(p, 1.0 / static_cast<double>(count));
  std::vector<double> gradient(count);
  const auto times_p = [&](const double* row) { return std::inner_product(p.begin(), p.end(), row, 0.0); };
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    for (size_t i = 0; i < count; ++i) gradient[i] = times_p(&q[i * count]);
    // At the minimum, every element of Qp equals p'Qp.
    const auto is_settled = [&, objective = times_p(gradient.data())](double slope) {
      return std::abs(slope - objective) < kTolerance / static_cast<double>(count);
    };
    if (std::ranges::all_of(gradient, is_settled)) return;
    for (size_t i = 0; i < count; ++i) {
      const double step = (times_p(gradient.data()) - gradient[i]) / q[i * count + i];
      p[i] += step;
      for (size_t j = 0; j < count; ++j) {
        gradient[j] = (gradient[j] + step * q[i * count + j]) / (1 + step);
        p[j] /= 1 + step;
      }
    }
  }
}

}  // namespace mortise::aicpu
