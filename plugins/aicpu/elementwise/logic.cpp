// Comparisons, tests, and operations on truth values and bits.
#include <cmath>
#include <functional>

#include "common/attributes.hpp"
#include "common/cells.hpp"
#include "elementwise/map.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

template <class Relation>
void Compare(const KernelContext& context, Relation relation) {
  DispatchNumber(context.Input(0).type(), [&]<class T> { Zip<T, Bool>(context, relation); });
}

void EqualStrings(const KernelContext& context) {
  const Value a = context.Input(0);
  const Value b = context.Input(1);
  const OutputElements<Bool> y(context.Output(0, BroadcastDims(a.dims(), b.dims())));
  const Walk walk = Walk::Broadcast(y.dims(), {a.dims(), b.dims()});
  const std::vector<std::string_view> left = a.strings();
  const std::vector<std::string_view> right = b.strings();
  for (int64_t i = 0; i < y.size(); ++i) {
    const Walk::Offsets at = walk.At(i);
    y[i] = left[at[0]] == right[at[1]];
  }
}

template <class Function>
void ZipTruths(const KernelContext& context, Function function) {
  Zip<Bool>(context, [=](Bool a, Bool b) { return function(static_cast<bool>(a), static_cast<bool>(b)); });
}

// Narrowing keeps the low bits, so one loop serves the signed and the unsigned.
template <class Function>
void ZipBits(const KernelContext& context, Function function) {
  Zip<uint64_t>(context, function);
}

}  // namespace

void Equal(const KernelContext& context) {
  if (context.Input(0).type() == DataType::kString) return EqualStrings(context);
  Compare(context, std::equal_to());
}
void Less(const KernelContext& context) { Compare(context, std::less()); }
void LessOrEqual(const KernelContext& context) { Compare(context, std::less_equal()); }
void Greater(const KernelContext& context) { Compare(context, std::greater()); }
void GreaterOrEqual(const KernelContext& context) { Compare(context, std::greater_equal()); }

void IsNaN(const KernelContext& context) {
  Map<double, Bool>(context, [](double x) { return std::isnan(x); });
}

void IsInf(const KernelContext& context) {
  const bool positive = Flag(context.node(), "detect_positive");
  const bool negative = Flag(context.node(), "detect_negative");
  Map<double, Bool>(context, [=](double x) { return std::isinf(x) && (x > 0 ? positive : negative); });
}

void Not(const KernelContext& context) {
  Map<Bool>(context, [](Bool x) { return !x; });
}
void And(const KernelContext& context) { ZipTruths(context, std::logical_and()); }
void Or(const KernelContext& context) { ZipTruths(context, std::logical_or()); }
void Xor(const KernelContext& context) { ZipTruths(context, std::not_equal_to()); }

void BitwiseNot(const KernelContext& context) { Map<uint64_t>(context, std::bit_not()); }
void BitwiseAnd(const KernelContext& context) { ZipBits(context, std::bit_and()); }
void BitwiseOr(const KernelContext& context) { ZipBits(context, std::bit_or()); }
void BitwiseXor(const KernelContext& context) { ZipBits(context, std::bit_xor()); }

void BitShift(const KernelContext& context) {
  enum class Direction { kLeft, kRight };
  const bool left = Choice<Direction>(context.node(), "direction", {"LEFT", "RIGHT"}) == Direction::kLeft;
  // As an unsigned number, a negative count is beyond any width, which is what it means.
  if (!left && IsSignedInteger(context.Input(0).type())) {
    return ZipBits(context, [](uint64_t x, uint64_t places) -> uint64_t {
      return static_cast<int64_t>(x) >> std::min<uint64_t>(places, 63);
    });
  }
  ZipBits(context, [=](uint64_t x, uint64_t places) { return places >= 64 ? 0 : left ? x << places : x >> places; });
}

void Where(const KernelContext& context) {
  const Dims condition_dims = context.Input(0).dims();
  const Dims x_dims = context.Input(1).dims();
  const Dims y_dims = context.Input(2).dims();
  const Ints dims = BroadcastDims(condition_dims, BroadcastDims(x_dims, y_dims));
  const Walk walk = Walk::Broadcast(dims, {condition_dims, x_dims, y_dims});
  const Elements<Bool> condition(context.Input(0));
  const Cells x(context.Input(1));
  const Cells y(context.Input(2));
  OutputCells output(context, 0, dims);
  for (int64_t row = 0, to = 0; row < walk.row_count(); ++row) {
    const Walk::Offsets start = walk.RowStart(row);
    for (int64_t i = 0; i < walk.row_length(); ++i) {
      const auto at = [&](size_t operand) { return start[operand] + i * walk.step(operand); };
      output.Copy(to++, condition[at(0)] ? x.at(at(1)) : y.at(at(2)));
    }
  }
  output.Finish();
}

}  // namespace mortise::aicpu
