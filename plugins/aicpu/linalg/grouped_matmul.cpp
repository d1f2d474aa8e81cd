// A mixture of experts: each token is multiplied by the matrices of the groups that it selects. The standard's body
// would copy a matrix for each selection. Here the tokens of a group become the rows of one product.
#include <algorithm>
#include <vector>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "linalg/matrix.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

// For each group, the positions in `indices` that select it.
std::vector<std::vector<int64_t>> SelectionsByGroup(Value indices, int64_t groups) {
  std::vector<std::vector<int64_t>> selections(groups);
  const Elements<int64_t> index(indices);
  for (int64_t i = 0; i < index.size(); ++i) {
    if (index[i] < 0 || index[i] >= groups) Fail("group_indices holds ", index[i], "; wanted 0 to ", groups - 1);
    selections[index[i]].push_back(i);
  }
  return selections;
}

template <class T>
void MultiplyByGroups(const KernelContext& context) {
  const bool is_transposed = Flag(context.node(), "transB");
  const Dims weight_dims = context.Input(1).dims();
  const int64_t groups = weight_dims[0];
  const int64_t depth = weight_dims[is_transposed ? 2 : 1];
  const int64_t columns = weight_dims[is_transposed ? 1 : 2];
  const int64_t tokens = context.Input(2).dim(0);
  const int64_t per_token = context.Input(2).dim(1);
  ExpectDims(context.Input(0), "the input", {tokens, depth});
  ExpectDims(context.Input(3), "bias", {groups, columns});

  const Elements<T> x(context.Input(0));
  const Elements<T> weights(context.Input(1));
  const Elements<T> bias(context.Input(3));
  const OutputElements<T> y(context.Output(0, Ints{tokens, per_token, columns}));
  const std::vector<std::vector<int64_t>> selections = SelectionsByGroup(context.Input(2), groups);
  for (int64_t group = 0; group < groups; ++group) {
    const std::vector<int64_t>& selected = selections[group];
    const int64_t count = std::ssize(selected);
    if (count == 0) continue;
    std::vector<T> rows(count * depth);
    std::vector<T> products(count * columns);
    for (int64_t i = 0; i < count; ++i) {
      std::copy_n(x.data() + selected[i] / per_token * depth, depth, rows.data() + i * depth);
      if (!bias.empty()) std::copy_n(bias.data() + group * columns, columns, products.data() + i * columns);
    }
    const auto matrix =
        Matrix<const T>::RowMajor(weights.data() + group * depth * columns, weight_dims[1], weight_dims[2]);
    MultiplyAdd(context.pool(), Matrix<const T>::RowMajor(rows.data(), count, depth),
                is_transposed ? matrix.Transposed() : matrix, Matrix<T>::RowMajor(products.data(), count, columns));
    for (int64_t i = 0; i < count; ++i) {
      std::copy_n(products.data() + i * columns, columns, y.data() + selected[i] * columns);
    }
  }
}

}  // namespace

void GroupedMatMul(const KernelContext& context) {
  ExpectRank(context.Input(1), "weights", 3);
  ExpectRank(context.Input(2), "group_indices", 2);
  DispatchFloat(context.Input(0).type(), [&]<class T> { MultiplyByGroups<T>(context); });
}

}  // namespace mortise::aicpu
