#include "linalg/matmul.hpp"

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

Dims BatchDims(Dims dims) { return dims.first(dims.size() - std::min<size_t>(dims.size(), 2)); }

template <class T>
Matrix<const T> GemmOperand(const T* data, int64_t rows, int64_t columns, bool transposed) {
  const auto matrix = Matrix<const T>::RowMajor(data, rows, columns);
  return transposed ? matrix.Transposed() : matrix;
}

template <class T>
void GemmAs(const KernelContext& context, T alpha, T beta) {
  const Dims a_dims = context.Input(0).dims();
  const Dims b_dims = context.Input(1).dims();
  const Elements<T> a_elements(context.Input(0));
  const Elements<T> b_elements(context.Input(1));
  // Unless A is transposed, its leading axes are just more rows.
  const bool transposes_a = Flag(context.node(), "transA") && a_dims.size() > 1;
  const Dims batch = transposes_a ? BatchDims(a_dims) : Dims();
  const Dims row_dims = a_dims.first(a_dims.size() - 1).subspan(batch.size());
  Matrix<const T> a = GemmOperand(a_elements.data(), Product(row_dims), a_dims.back(), transposes_a);
  const Matrix<const T> b = GemmOperand(b_elements.data(), b_dims[0], b_dims[1], Flag(context.node(), "transB"));
  if (a.columns != b.rows) Fail("A has ", a.columns, " columns, but B has ", b.rows, " rows");

  Ints dims = batch;
  transposes_a ? dims.Append(a.rows) : dims.Append(row_dims);
  dims.Append(b.columns);
  const OutputElements<T> y(context.Output(0, dims));
  std::ranges::fill(y, T{0});
  for (T* product = y.begin(); product != y.end(); product += a.rows * b.columns, a.data += a.rows * a.columns) {
    MultiplyAdd(context.pool(), a, b, Matrix<T>::RowMajor(product, a.rows, b.columns));
  }
  for (T& product : y) product *= alpha;
  if (!context.Input(2) || beta == 0) return;

  const Elements<T> c(context.Input(2));
  const Walk walk = Walk::Broadcast(y.dims(), {context.Input(2).dims()});
  for (int64_t row = 0; row < walk.row_count(); ++row) {
    const T* addend = c.data() + walk.RowStart(row)[0];
    for (int64_t i = 0; i < walk.row_length(); ++i) y[row * walk.row_length() + i] += beta * addend[i * walk.step(0)];
  }
}

}  // namespace

BatchedMatMul::BatchedMatMul(Dims a, Dims b) {
  if (a.empty() || b.empty() || a.back() != b[BatchDims(b).size()])
    Fail("shapes ", a, " and ", b, " cannot be multiplied");
  rows_ = a.size() > 1 ? a[a.size() - 2] : 1;
  depth_ = a.back();
  columns_ = b.size() > 1 ? b.back() : 1;
  const Ints batch = BroadcastDims(BatchDims(a), BatchDims(b));
  dims_ = batch;
  if (a.size() > 1) dims_.Append(rows_);
  if (b.size() > 1) dims_.Append(columns_);

  if (Product(BatchDims(b)) == 1) {
    rows_ *= Product(batch);  // Against one matrix, the whole batch is one taller matrix.
  } else {
    batch_ = Walk::Broadcast(batch, {BatchDims(a), BatchDims(b)});
  }
}

void MatMul(const KernelContext& context) {
  const BatchedMatMul product(context.Input(0).dims(), context.Input(1).dims());
  DispatchNumber(context.Input(0).type(), [&]<class T> {
    const OutputElements<T> y(context.Output(0, product.dims()));
    product.Multiply(context.pool(), Elements<T>(context.Input(0)).data(), Elements<T>(context.Input(1)).data(),
                     y.data());
  });
}

void Gemm(const KernelContext& context) {
  context.node().version() < 29 ? ExpectRank(context.Input(0), "A", 2) : ExpectMinRank(context.Input(0), "A", 1);
  ExpectRank(context.Input(1), "B", 2);
  const float alpha = context.node().FloatAttr("alpha");
  const float beta = context.node().FloatAttr("beta");
  const DataType type = context.Input(0).type();
  // Unscaled integers stay exact, and wrap alike whether signed or not.
  if (IsInteger(type) && alpha == 1 && beta == 1) return GemmAs<int64_t>(context, 1, 1);
  DispatchFloat(type, [&]<class T> { GemmAs<T>(context, alpha, beta); });
}

}  // namespace mortise::aicpu
