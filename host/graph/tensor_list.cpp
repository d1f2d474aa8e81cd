#include "graph/tensor_list.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "mortise/bytes.hpp"

namespace mortise::host {

namespace {

constexpr int kBitsPerLevel = 4;

size_t ChildOf(size_t leaf, int level) { return leaf >> (kBitsPerLevel * level) & ((size_t{1} << kBitsPerLevel) - 1); }

}  // namespace

TensorList::TensorList(const Tensor& sequence) {
  if ((sequence.type.kind & MORTISE_VALUE_SEQUENCE) == 0 || sequence.is_empty_optional())
    Reject("it is given ", ToString(sequence.type), "; wanted a sequence");
  for (SequenceItem& item : UnpackSequence(sequence.bytes(), sequence.size())) {
    const size_t size = item.bytes.size();
    const auto offset = static_cast<size_t>(item.bytes.begin() - sequence.bytes().begin());
    Insert(size_, {{sequence.data_type(), std::move(item.dims)}, sequence.data.Part(offset, size), size});
  }
}

const Tensor& TensorList::operator[](size_t position) const {
  const TreeNode* node = root_.get();
  for (int level = depth_ - 1; level >= 0; --level) node = node->children[ChildOf(first_ + position, level)].get();
  return node->tensor;
}

void TensorList::Set(size_t position, Tensor tensor) {
  const size_t leaf = first_ + position;
  for (; leaf >> (kBitsPerLevel * depth_) != 0; ++depth_) root_ = std::make_shared<TreeNode>(TreeNode{{root_}});
  std::shared_ptr<TreeNode>* node = &root_;
  for (int level = depth_ - 1; level >= 0; --level) {
    // A branch that another list has too is copied before it is changed.
    if (node->use_count() != 1) *node = *node ? std::make_shared<TreeNode>(**node) : std::make_shared<TreeNode>();
    auto& children = (*node)->children;
    children.resize(std::max(children.size(), ChildOf(leaf, level) + 1));
    node = &children[ChildOf(leaf, level)];
  }
  *node = std::make_shared<TreeNode>(TreeNode{.tensor = std::move(tensor)});
}

void TensorList::Insert(size_t position, Tensor tensor) {
  for (size_t i = size_; i > position; --i) Set(i, (*this)[i - 1]);
  Set(position, std::move(tensor));
  ++size_;
}

void TensorList::Erase(size_t position) {
  if (position == 0) {
    Set(0, {});
    ++first_;
  } else {
    for (size_t i = position; i + 1 < size_; ++i) Set(i, (*this)[i + 1]);
    Set(size_ - 1, {});
  }
  --size_;
}

Tensor TensorList::Flatten(ValueType type) const {
  std::vector<SequenceItem> items;
  items.reserve(size_);
  for (size_t i = 0; i < size_; ++i) items.push_back({(*this)[i].shape(), (*this)[i].bytes()});
  return Tensor::FromBytes(std::move(type), PackSequence(items));
}

}  // namespace mortise::host
