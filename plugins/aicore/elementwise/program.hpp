// Computes an Expression in one sweep over its result, in the format that its inputs arrive in. A term that is then
// broadcast, such as the root of a variance, is not computed again for each element. An earlier and smaller sweep puts
// it in the workspace.
#pragma once

#include <vector>

#include "elementwise/sweep.hpp"

namespace mortise::aicore {

class Program {
 public:
  // Computes the first output of the expression's node.
  Program(Expression expression, size_t threads);

  // The format of an input or a scratch tensor with these `dims`.
  int32_t FormatOf(Dims dims) const { return dims.size() == rank_ ? format_ : kNd; }

  void Plan(const RunningParam& param) const;
  void Run(const KernelContext& context) const;

 private:
  struct Stage {
    Sweep sweep;
    size_t position;  // Of its result in the workspace, unless it is the last.
  };

  size_t rank_;
  size_t size_;
  int32_t format_ = kNd;
  std::vector<Term> inputs_;
  std::vector<Stage> stages_;
  size_t scratch_size_ = 0;
};

}  // namespace mortise::aicore
