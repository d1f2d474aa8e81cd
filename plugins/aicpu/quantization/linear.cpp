// QuantizeLinear and DequantizeLinear: real = (quantised - zero point) * scale.
#include <cmath>

#include "common/elements.hpp"
#include "common/parallel.hpp"
#include "mortise/float16.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

// A scale and a zero point for the whole tensor, for each position on an axis, or for each block along one.
class QuantizationParams {
 public:
  explicit QuantizationParams(const KernelContext& context)
      : scales_(context.Input(1)), zero_points_(context.Input(2)), lanes_(Ints{Product(context.Input(0).dims())}, 0) {
    const Value x = context.Input(0);
    const Value scale = context.Input(1);
    ExpectSize(context.Input(2), "the zero point", scales_.size());
    if (scales_.size() == 1) return;
    const int64_t axis = ResolveAxis(context.node().IntAttr("axis", 1), x.rank());
    lanes_ = Lanes(x.dims(), axis);
    block_ = context.node().IntAttr("block_size", 0);
    ExpectDims(scale, "the scale",
               is_blocked() ? WithDim(x.dims(), axis, CeilDiv(lanes_.length, block_)) : Ints{lanes_.length});
  }

  // Calls visit(offset, scale, zero point) for each element.
  template <class Visit>
  void ForEach(ThreadPool pool, const Visit& visit) const {
    const auto visit_with = [&](int64_t offset, int64_t parameter) {
      visit(offset, scales_[parameter], zero_points_.empty() ? 0 : zero_points_[parameter]);
    };
    ParallelRanges(pool, lanes_.outer * lanes_.length, lanes_.inner, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const int64_t first = scales_.size() == 1 ? 0 : FirstParameter(row);
        for (int64_t i = 0; i < lanes_.inner; ++i) visit_with(row * lanes_.inner + i, is_blocked() ? first + i : first);
      }
    });
  }

 private:
  bool is_blocked() const { return block_ > 0; }
  int64_t FirstParameter(int64_t row) const {
    const int64_t position = row % lanes_.length;
    if (!is_blocked()) return position;
    return (row / lanes_.length * CeilDiv(lanes_.length, block_) + position / block_) * lanes_.inner;
  }

  Elements<double> scales_;
  Elements<double> zero_points_;
  Lanes lanes_;
  int64_t block_ = 0;
};

double RoundTo(DataType precision, double value) {
  if (precision == DataType::kFloat64 || precision == DataType::kInt32) return value;
  const auto single = static_cast<float>(value);
  if (precision == DataType::kFloat16) return Float16(single);
  return precision == DataType::kBFloat16 ? BFloat16(single) : single;
}

}  // namespace

void QuantizeLinear(const KernelContext& context) {
  const Node node = context.node();
  const DataType type = node.Output(0).type();
  const auto stated_precision = static_cast<DataType>(node.IntAttr("precision", 0));
  const DataType precision = stated_precision == DataType::kUndefined ? context.Input(1).type() : stated_precision;
  const bool is_integer = IsInteger(type);
  const auto lowest = Lowest<double>(type);
  const auto highest = Highest<double>(type);
  const Elements<double> x(context.Input(0));
  const OutputElements<double> y(context.Output(0, context.Input(0).dims()),
                                 {.saturate = node.IntAttr("saturate", 1) != 0});
  QuantizationParams(context).ForEach(context.pool(), [&](int64_t i, double scale, double zero_point) {
    const double steps = RoundTo(precision, RoundTo(precision, x[i]) / RoundTo(precision, scale));
    // No integer stands for NaN. The zero point, which stands for 0, does the least harm.
    const double rounded = !is_integer ? steps : std::isnan(steps) ? 0 : std::rint(steps);
    y[i] = std::clamp(rounded + zero_point, lowest, highest);
  });
}

void DequantizeLinear(const KernelContext& context) {
  const Elements<double> x(context.Input(0));
  const OutputElements<float> y(context.Output(0, context.Input(0).dims()));
  QuantizationParams(context).ForEach(context.pool(), [&](int64_t i, double scale, double zero_point) {
    y[i] = static_cast<float>((x[i] - zero_point) * scale);
  });
}

}  // namespace mortise::aicpu
