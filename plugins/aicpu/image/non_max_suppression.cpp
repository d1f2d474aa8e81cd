#include <algorithm>
#include <vector>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "common/order.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

struct Interval {
  float length() const { return high - low; }
  float Overlap(Interval other) const { return std::max(std::min(high, other.high) - std::max(low, other.low), 0.0F); }

  float low;
  float high;
};

struct Box {
  // From a centre and a size, or from any two opposite corners.
  Box(const float* numbers, bool is_centered) : x(Side(numbers, is_centered)), y(Side(numbers + 1, is_centered)) {}

  static Interval Side(const float* numbers, bool is_centered) {
    if (is_centered) return {numbers[0] - numbers[2] / 2, numbers[0] + numbers[2] / 2};
    return {std::min(numbers[0], numbers[2]), std::max(numbers[0], numbers[2])};
  }

  Interval x;
  Interval y;
};

float IntersectionOverUnion(const Box& a, const Box& b) {
  const float shared = a.x.Overlap(b.x) * a.y.Overlap(b.y);
  return shared > 0 ? shared / (a.x.length() * a.y.length() + b.x.length() * b.y.length() - shared) : 0;
}

}  // namespace

void NonMaxSuppression(const KernelContext& context) {
  ExpectRank(context.Input(1), "scores", 3);
  const int64_t batch = context.Input(1).dim(0);
  const int64_t classes = context.Input(1).dim(1);
  const int64_t count = context.Input(1).dim(2);
  ExpectDims(context.Input(0), "boxes", {batch, count, 4});
  const auto most_kept = Scalar<int64_t>(context.Input(2), "max_output_boxes_per_class");
  const auto most_overlap = Scalar<float>(context.Input(3), "iou_threshold");
  const auto least_score = Scalar<float>(context.Input(4), "score_threshold");
  const bool is_centered = Flag(context.node(), "center_point_box");
  const Elements<float> boxes(context.Input(0));
  const Elements<float> all_scores(context.Input(1));

  std::vector<int64_t> selected;
  std::vector<int64_t> order(count);
  std::vector<Box> kept;
  for (int64_t list = 0; list < batch * classes; ++list) {
    const int64_t image = list / classes;
    const float* scores = all_scores.data() + list * count;
    const auto qualifies = [&](float score) { return context.Input(4) ? score > least_score : !std::isnan(score); };
    const int64_t candidates = std::count_if(scores, scores + count, qualifies);
    SortPositions(order, candidates, [&](int64_t a, int64_t b) { return Below(-scores[a], -scores[b]); });
    kept.clear();
    for (int64_t i = 0; i < candidates && std::ssize(kept) < most_kept; ++i) {
      const Box box(boxes.data() + 4 * (image * count + order[i]), is_centered);
      if (std::ranges::any_of(kept, [&](const Box& other) { return IntersectionOverUnion(box, other) > most_overlap; }))
        continue;
      kept.push_back(box);
      for (const int64_t index : {image, list % classes, order[i]}) selected.push_back(index);
    }
  }
  Store(selected.data(), context.Output(0, Ints{std::ssize(selected) / 3, 3}));
}

}  // namespace mortise::aicpu
