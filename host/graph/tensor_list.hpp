#pragma once

#include <memory>
#include <vector>

#include "graph/tensor.hpp"

namespace mortise::host {

// A sequence as a run holds it. It behaves as a value, so changing one changes none of its copies.
//
// It is a persistent vector: a shallow tree whose copies share all that they have not changed. Copying it, indexing it,
// appending to it and removing a tensor at either end take a few steps, however long it is. Inserting or removing
// elsewhere moves the handles of the tensors that follow.
class TensorList {
 public:
  TensorList() = default;
  // From the ABI's layout. The tensors share the bytes of `sequence`.
  explicit TensorList(const Tensor& sequence);

  size_t size() const { return size_; }
  const Tensor& operator[](size_t position) const;

  void Insert(size_t position, Tensor tensor);
  void Erase(size_t position);

  // In the ABI's layout. `type` is that of the sequence.
  Tensor Flatten(ValueType type) const;

 private:
  // A branch has children, and a leaf a tensor.
  struct TreeNode {
    std::vector<std::shared_ptr<TreeNode>> children;
    Tensor tensor;
  };

  void Set(size_t position, Tensor tensor);

  std::shared_ptr<TreeNode> root_;
  int depth_ = 0;
  size_t first_ = 0;  // The leaf of position 0.
  size_t size_ = 0;
};

}  // namespace mortise::host
