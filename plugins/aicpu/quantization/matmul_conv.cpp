// MatMul and Conv of quantised tensors. They are summed in double, where sums of products of 8-bit integers are exact.
#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "elementwise/map.hpp"
#include "linalg/matmul.hpp"
#include "mortise/kernel.hpp"
#include "windows/conv.hpp"

namespace mortise::aicpu {
namespace {

// An intermediate tensor in double, between the quantised inputs and the output.
class Sums {
 public:
  explicit Sums(const Ints& dims, double value = 0) : dims_(dims), values_(Product(dims), value) {}
  explicit Sums(Value quantized) : Sums(quantized.dims()) {
    Convert(quantized.type(), quantized.data(), DataType::kFloat64, data(), std::ssize(values_));
  }

  Dims dims() const { return dims_; }
  double* data() { return values_.data(); }

  // Combines each value with a parameter, if that is present. A vector of them lies along `axis`.
  template <class Function>
  void Apply(ThreadPool pool, Value parameter, int64_t axis, Function function) {
    if (!parameter) return;
    Ints dims = parameter.size() == 1 ? Ints() : Ints(parameter.dims());
    if (dims.size() == 1) dims.Append(Ints::Filled(dims_.size() - 1 - ResolveAxis(axis, std::ssize(dims_)), 1));
    Zip<double>(pool, {DataType::kFloat64, dims_, data()}, {parameter.type(), dims, parameter.data()},
                {DataType::kFloat64, dims_, data()}, function);
  }

 private:
  Ints dims_;
  std::vector<double> values_;
};

Sums Centered(ThreadPool pool, Value quantized, Value zero_point, int64_t axis) {
  Sums centered(quantized);
  centered.Apply(pool, zero_point, axis, std::minus());
  return centered;
}

// The axes along which the parameters of a matrix product, or of a convolution, may vary.
constexpr int64_t kRows = -2;
constexpr int64_t kColumns = -1;
constexpr int64_t kFilters = 0;
constexpr int64_t kChannels = 1;

Sums Multiply(ThreadPool pool, Value a, Value a_zero_point, Value b, Value b_zero_point) {
  const BatchedMatMul product(a.dims(), b.dims());
  Sums sums(product.dims());
  product.Multiply(pool, Centered(pool, a, a_zero_point, kRows).data(),
                   Centered(pool, b, b_zero_point, kColumns).data(), sums.data());
  return sums;
}

Sums Convolve(const KernelContext& context, Value x, Value x_zero_point, Value w, Value w_zero_point, Value bias) {
  const ThreadPool pool = context.pool();
  const Convolution convolution(context.node(), x, w);
  ExpectSize(x_zero_point, "x_zero_point", 1);
  ExpectDims(bias, "B", {w.dim(0)});
  Sums sums(convolution.dims());
  std::vector<double> scratch(convolution.ScratchSize(pool.thread_count()));
  convolution.Apply(pool, Centered(pool, x, x_zero_point, kChannels).data(),
                    Centered(pool, w, w_zero_point, kFilters).data(), Elements<double>(bias).data(), sums.data(),
                    scratch.data());
  return sums;
}

// Both QLinear operators have their scales at inputs 1, 4 and 6, and the output's zero point at 7. The scales become
// one float32 factor, as in ONNX Runtime and in integer kernels: a tie that falls the other way grows from layer to
// layer.
void Requantize(const KernelContext& context, Sums sums, int64_t first_axis, int64_t second_axis) {
  const ThreadPool pool = context.pool();
  const MutableValue y = context.Output(0, sums.dims());
  const auto times = [](double a, double b) -> double { return static_cast<float>(a) * static_cast<float>(b); };
  const auto over = [](double a, double b) -> double { return static_cast<float>(a) / static_cast<float>(b); };
  Sums factors(sums.dims(), 1);
  factors.Apply(pool, context.Input(1), first_axis, times);
  factors.Apply(pool, context.Input(4), second_axis, times);
  factors.Apply(pool, context.Input(6), first_axis, over);
  std::transform(sums.data(), sums.data() + y.size(), factors.data(), sums.data(), times);
  sums.Apply(pool, context.Input(7), first_axis, [type = y.type()](double steps, double zero_point) {
    return Saturate((IsInteger(type) ? std::rint(steps) : steps) + zero_point, type);
  });
  Store(sums.data(), y);
}

}  // namespace

void MatMulInteger(const KernelContext& context) {
  Sums sums = Multiply(context.pool(), context.Input(0), context.Input(2), context.Input(1), context.Input(3));
  Store(sums.data(), context.Output(0, sums.dims()));
}

void ConvInteger(const KernelContext& context) {
  Sums sums = Convolve(context, context.Input(0), context.Input(2), context.Input(1), context.Input(3), Value());
  Store(sums.data(), context.Output(0, sums.dims()));
}

void QLinearMatMul(const KernelContext& context) {
  Requantize(context, Multiply(context.pool(), context.Input(0), context.Input(2), context.Input(3), context.Input(5)),
             kRows, kColumns);
}

void QLinearConv(const KernelContext& context) {
  Requantize(
      context,
      Convolve(context, context.Input(0), context.Input(2), context.Input(3), context.Input(5), context.Input(8)),
      kChannels, kChannels);
}

}  // namespace mortise::aicpu
