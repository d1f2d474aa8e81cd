#include "diagnostics/dump/sequences.hpp"

#include "diagnostics/numbers.hpp"
#include "mortise/bytes.hpp"

namespace mortise::host {

std::vector<Tensor> TensorsIn(const Tensor& value) {
  if (value.is_empty_optional()) return {};
  if ((value.type.kind & MORTISE_VALUE_SEQUENCE) == 0) return {value};
  std::vector<Tensor> tensors;
  for (SequenceItem& item : UnpackSequence(value.bytes(), value.size()))
    tensors.push_back(Tensor::FromBytes({value.data_type(), std::move(item.dims)}, std::string(item.bytes)));
  return tensors;
}

Tensor NumbersIn(const Tensor& value) {
  std::vector<double> numbers;
  for (const Tensor& tensor : TensorsIn(value)) {
    if (tensor.data_type() != DataType::kString) numbers.append_range(DoublesOf(tensor));
  }
  return TensorOfNumbers(DataType::kFloat64, {std::ssize(numbers)}, numbers);
}

}  // namespace mortise::host
