// Decision trees as a model's attributes give them, in one form for the three operators.
#pragma once

#include <cstdint>
#include <vector>

#include "ml/table.hpp"

namespace mortise::aicpu {

// Every position in it is in range, but it may have cycles. Nodes may have several parents.
struct Trees {
  // In the order of TreeEnsemble's numbers.
  enum class Test : uint8_t { kAtMost, kLess, kAtLeast, kGreater, kEqual, kNotEqual, kMember, kLeaf };
  enum class Aggregate : uint8_t { kAverage, kSum, kMin, kMax };

  struct Split {
    Test test = Test::kLeaf;
    bool is_true_if_missing = false;
    int64_t feature = 0;
    double threshold = 0;
    size_t if_true = 0;
    size_t if_false = 0;
    size_t set = 0;  // Of kMember: its position in `sets`.
  };
  // What a leaf adds to one score.
  struct Vote {
    size_t leaf;
    int64_t target;
    double weight;
  };

  std::vector<Split> nodes;
  std::vector<size_t> roots;
  std::vector<std::vector<double>> sets;
  std::vector<Vote> votes;
  int64_t target_count = 0;
  Aggregate aggregate = Aggregate::kSum;
};

constexpr bool Adds(Trees::Aggregate aggregate) {
  return aggregate == Trees::Aggregate::kSum || aggregate == Trees::Aggregate::kAverage;
}

// Of TreeEnsembleClassifier and TreeEnsembleRegressor, whose votes are in attributes that start with `prefix`.
Trees ReadTreesByIds(Node node, const std::string& prefix, int64_t target_count);
// Of TreeEnsemble.
Trees ReadTreesByPositions(Node node);

// The attribute of that name, or the one that gives the same as a tensor.
std::vector<double> ListOrTensor(Node node, const std::string& name);

}  // namespace mortise::aicpu
