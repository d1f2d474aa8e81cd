#include "tools/dump/sequences.hpp"

#include "graph/maps.hpp"
#include "graph/slices.hpp"
#include "tools/numbers.hpp"

namespace mortise::host {

Tensor NumbersIn(const Tensor& value) {
  if (IsMap(value.data_type()) && !value.is_empty_optional()) return NumbersIn(SortedEntriesOf(value).values);
  std::vector<double> numbers;
  for (const Tensor& tensor : TensorsIn(value)) {
    if (tensor.data_type() != DataType::kString) numbers.append_range(DoublesOf(tensor));
  }
  return TensorOfNumbers(DataType::kFloat64, {std::ssize(numbers)}, numbers);
}

}  // namespace mortise::host
