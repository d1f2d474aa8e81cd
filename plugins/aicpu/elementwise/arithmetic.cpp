// Arithmetic on two tensors, or any number of them. Integers wrap, except in a division.
#include <cmath>
#include <functional>
#include <type_traits>

#include "common/attributes.hpp"
#include "elementwise/map.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

template <class T>
void CheckDivisor(T divisor) {
  if (divisor == 0) Fail("integer division by zero");
}

template <class T>
T IntegerRemainder(T a, T b, bool follows_dividend) {
  CheckDivisor(b);
  if constexpr (std::is_signed_v<T>) {
    if (b == -1) return 0;  // The processor would trap on the quotient of the lowest dividend.
    if (!follows_dividend && a % b != 0 && (a < 0) != (b < 0)) return a % b + b;
  }
  return a % b;
}

template <class T>
T FloatRemainder(T a, T b, bool follows_dividend) {
  const T rest = std::fmod(a, b);
  if (follows_dividend) return rest;
  if (rest == 0) return std::copysign(T{0}, b);
  return (a < 0) != (b < 0) ? rest + b : rest;
}

int64_t IntegerPower(int64_t base, int64_t exponent) {
  if (exponent < 0) {
    CheckDivisor(base);
    if (base != 1 && base != -1) return 0;
  }
  int64_t power = 1;
  for (; exponent != 0; exponent /= 2, base *= base) {
    if (exponent % 2 != 0) power *= base;
  }
  return power;
}

Ints BroadcastInputs(const KernelContext& context) {
  Ints dims;
  for (size_t i = 0; i < context.input_count(); ++i) dims = BroadcastDims(dims, context.Input(i).dims());
  return dims;
}

// Partial results stay in T, so narrow floats are rounded once.
template <class T, class Function>
void FoldInputs(const KernelContext& context, const OutputElements<T>& y, Function function) {
  const Value first = context.Input(0);
  if (context.input_count() == 1) Convert(first.type(), first.data(), kTypeOf<T>, y.data(), y.size());
  for (size_t i = 1; i < context.input_count(); ++i) {
    Zip<T>(context.pool(), i == 1 ? SourceOf(first) : SourceOf(y), SourceOf(context.Input(i)), TargetOf(y), function);
  }
}

template <class Function>
void FoldNumbers(const KernelContext& context, Function function) {
  DispatchNumber(context.Input(0).type(), [&]<class T> {
    FoldInputs(context, OutputElements<T>(context.Output(0, BroadcastInputs(context))), function);
  });
}

}  // namespace

void Add(const KernelContext& context) { ZipNumbers(context, std::plus()); }
void Sub(const KernelContext& context) { ZipNumbers(context, std::minus()); }
void Mul(const KernelContext& context) { ZipNumbers(context, std::multiplies()); }

void Div(const KernelContext& context) {
  const DataType type = context.Input(0).type();
  ZipNumbers(context, [type, lowest = Lowest<int64_t>(type)]<class T>(T a, T b) {
    if constexpr (std::is_integral_v<T>) CheckDivisor(b);
    if constexpr (std::is_same_v<T, int64_t>) {
      if (a == lowest && b == -1) Fail("the division of ", a, " by -1 overflows ", type);
    }
    return a / b;
  });
}

void Mod(const KernelContext& context) {
  ZipNumbers(context, [follows_dividend = Flag(context.node(), "fmod")]<class T>(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
      return IntegerRemainder(a, b, follows_dividend);
    } else {
      return FloatRemainder(a, b, follows_dividend);
    }
  });
}

void Pow(const KernelContext& context) {
  const DataType base = context.Input(0).type();
  const DataType exponent = context.Input(1).type();
  if (IsInteger(base) && IsInteger(exponent)) return Zip<int64_t>(context, IntegerPower);
  DispatchFloat(base == exponent ? base : DataType::kFloat64,
                [&]<class T> { Zip<T>(context, [](T a, T b) { return std::pow(a, b); }); });
}

void Max(const KernelContext& context) { FoldNumbers(context, kLarger); }
void Min(const KernelContext& context) { FoldNumbers(context, kSmaller); }
void Sum(const KernelContext& context) { FoldNumbers(context, std::plus()); }

void Mean(const KernelContext& context) {
  DispatchFloat(context.Input(0).type(), [&]<class T> {
    const OutputElements<T> y(context.Output(0, BroadcastInputs(context)));
    FoldInputs(context, y, std::plus());
    for (T& sum : y) sum /= static_cast<T>(context.input_count());
  });
}

}  // namespace mortise::aicpu
