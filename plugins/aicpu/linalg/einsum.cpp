// Einsum contracts its operands two at a time, from left to right, each pair as a batch of matrix products.
#include <array>
#include <string>
#include <vector>

#include "common/elements.hpp"
#include "linalg/equation.hpp"
#include "linalg/matmul.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

class PerLabel {
 public:
  explicit PerLabel(int64_t initial) { values_.fill(initial); }

  int64_t& operator[](char label) { return values_[static_cast<unsigned char>(label)]; }
  Ints Of(std::string_view labels) const {
    Ints values;
    for (const char label : labels) values.Append(values_[static_cast<unsigned char>(label)]);
    return values;
  }

 private:
  std::array<int64_t, Equation::kLabelCount> values_;
};

PerLabel LabelSizes(const KernelContext& context, const Equation& equation) {
  PerLabel sizes(1);
  for (size_t input = 0; input < equation.inputs.size(); ++input) {
    const Dims dims = context.Input(input).dims();
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      int64_t& size = sizes[equation.inputs[input][axis]];
      if (size == 1) size = dims[axis];
      if (dims[axis] != size && dims[axis] != 1)
        Fail("axis ", axis, " of input ", input, " has size ", dims[axis], "; wanted ", size);
    }
  }
  return sizes;
}

// Walks an operand with one loop for each label of `order`. A label that the operand has twice walks its diagonal, and
// the operand is broadcast along a label that it lacks.
Walk LabelWalk(std::string_view labels, Dims dims, std::string_view order, const PerLabel& sizes) {
  const Ints axis_strides = RowMajorStrides(dims);
  PerLabel strides(0);
  for (size_t axis = 0; axis < dims.size(); ++axis) strides[labels[axis]] += dims[axis] == 1 ? 0 : axis_strides[axis];
  const Ints order_sizes = sizes.Of(order);
  Walk walk;
  for (size_t i = 0; i < order.size(); ++i) walk.AddAxis(order_sizes[i], {strides[order[i]]});
  return walk;
}

// Sorts the labels of two operands into the axes of a batched MatMul. `needed` has the labels of the output and of
// later operands; any other label is summed over.
struct Roles {
  Roles(const std::string& a, const std::string& b, const std::string& needed) {
    std::string seen;
    for (const char label : a + b) {
      if (seen.contains(label)) continue;
      seen += label;
      (!needed.contains(label) ? summed : !b.contains(label) ? rows : !a.contains(label) ? columns : batch) += label;
    }
  }

  std::string batch;
  std::string rows;
  std::string columns;
  std::string summed;
};

template <class T>
struct Factor {
  std::vector<T> Arranged(std::string_view order, const PerLabel& sizes) const {
    const Walk walk = LabelWalk(labels, dims, order, sizes);
    std::vector<T> arranged(walk.size());
    for (int64_t row = 0, to = 0; row < walk.row_count(); ++row) {
      const T* from = elements.data() + walk.RowStart(row)[0];
      for (int64_t i = 0; i < walk.row_length(); ++i) arranged[to++] = from[i * walk.step(0)];
    }
    return arranged;
  }

  std::string labels;
  Ints dims;
  std::vector<T> elements;
};

template <class T>
Factor<T> Contract(ThreadPool pool, const Factor<T>& a, const Factor<T>& b, const std::string& needed,
                   const PerLabel& sizes) {
  const Roles roles(a.labels, b.labels, needed);
  const auto size = [&](const std::string& labels) { return Product(sizes.Of(labels)); };
  const BatchedMatMul product(Ints{size(roles.batch), size(roles.rows), size(roles.summed)},
                              Ints{size(roles.batch), size(roles.summed), size(roles.columns)});
  const std::string labels = roles.batch + roles.rows + roles.columns;
  Factor<T> result{labels, sizes.Of(labels), std::vector<T>(size(labels))};
  product.Multiply(pool, a.Arranged(roles.batch + roles.rows + roles.summed, sizes).data(),
                   b.Arranged(roles.batch + roles.summed + roles.columns, sizes).data(), result.elements.data());
  return result;
}

template <class T>
void Evaluate(const KernelContext& context, const Equation& equation) {
  const PerLabel sizes = LabelSizes(context, equation);
  const auto factor = [&](size_t input) -> Factor<T> {
    if (input == equation.inputs.size()) return {"", {}, {T{1}}};  // A lone operand is summed by a product with 1.
    const Elements<T> elements(context.Input(input));
    return {equation.inputs[input], context.Input(input).dims(), {elements.begin(), elements.end()}};
  };
  Factor<T> result = factor(0);
  for (size_t input = 1; input < std::max<size_t>(equation.inputs.size(), 2); ++input) {
    std::string needed = equation.output;
    for (size_t later = input + 1; later < equation.inputs.size(); ++later) needed += equation.inputs[later];
    result = Contract(context.pool(), result, factor(input), needed, sizes);
  }
  Store(result.Arranged(equation.output, sizes).data(), context.Output(0, sizes.Of(equation.output)));
}

}  // namespace

Kernel PrepareEinsum(const KernelSetup& setup) {
  return [equation = Equation(setup.node)](const KernelContext& context) {
    // Sums and products wrap alike whether signed or not.
    if (IsInteger(context.Input(0).type())) return Evaluate<int64_t>(context, equation);
    DispatchFloat(context.Input(0).type(), [&]<class T> { Evaluate<T>(context, equation); });
  };
}

}  // namespace mortise::aicpu
