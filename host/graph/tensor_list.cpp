#include "graph/tensor_list.hpp"

#include "base/error.hpp"
#include "mortise/bytes.hpp"

namespace mortise::host {

TensorList::TensorList(const Tensor& sequence) {
  if ((sequence.type.kind & MORTISE_VALUE_SEQUENCE) == 0 || sequence.is_empty_optional())
    Reject("it is given ", ToString(sequence.type), "; wanted a sequence");
  for (SequenceItem& item : UnpackSequence(sequence.bytes(), sequence.size())) {
    const size_t size = item.bytes.size();
    const auto offset = static_cast<size_t>(item.bytes.begin() - sequence.bytes().begin());
    tensors_->push_back({{sequence.data_type(), std::move(item.dims)}, sequence.data.Part(offset, size), size});
  }
  size_ = tensors_->size();
}

void TensorList::StopSharing() {
  if (tensors_.use_count() > 1)
    tensors_ = std::make_shared<std::deque<Tensor>>(tensors_->begin(), tensors_->begin() + size_);
  tensors_->resize(size_);
}

void TensorList::Insert(size_t position, Tensor tensor) {
  // No copy sees past the end of the shared tensors, so one more may go there.
  if (position != tensors_->size()) StopSharing();
  tensors_->insert(tensors_->begin() + position, std::move(tensor));
  ++size_;
}

void TensorList::Erase(size_t position) {
  if (position + 1 != size_) {
    StopSharing();
    tensors_->erase(tensors_->begin() + position);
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
