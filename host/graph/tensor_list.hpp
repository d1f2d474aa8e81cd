#pragma once

#include <deque>
#include <memory>

#include "graph/tensor.hpp"

namespace mortise::host {

// A sequence as a run holds it. It behaves as a value, yet copying, indexing, appending and removing the last tensor
// take constant time: copies share their tensors, and each sees only its own number of them.
//
// A list and its copies belong to one thread.
class TensorList {
 public:
  TensorList() = default;
  // From the ABI's layout. The tensors share the bytes of `sequence`.
  explicit TensorList(const Tensor& sequence);

  size_t size() const { return size_; }
  const Tensor& operator[](size_t position) const { return (*tensors_)[position]; }

  void Insert(size_t position, Tensor tensor);
  void Erase(size_t position);

  // In the ABI's layout. `type` is that of the sequence.
  Tensor Flatten(ValueType type) const;

 private:
  void StopSharing();

  std::shared_ptr<std::deque<Tensor>> tensors_ = std::make_shared<std::deque<Tensor>>();
  size_t size_ = 0;
};

}  // namespace mortise::host
