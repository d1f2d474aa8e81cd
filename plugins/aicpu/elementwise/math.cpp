// Functions of one number.
#include <cmath>

#include "elementwise/map.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {

void Abs(const KernelContext& context) {
  // Subtracting from zero also turns -0 into +0.
  MapNumbers(context, []<class T>(T x) { return x <= T{0} ? T{0} - x : x; });
}
void Neg(const KernelContext& context) {
  MapNumbers(context, [](auto x) { return -x; });
}
void Sign(const KernelContext& context) {
  MapNumbers(context, []<class T>(T x) { return x > T{0} ? T{1} : x < T{0} ? static_cast<T>(-1) : x; });
}
void Round(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::nearbyint(x); });
}
void Reciprocal(const KernelContext& context) {
  MapFloats(context, [](auto x) { return 1 / x; });
}
void Ceil(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::ceil(x); });
}
void Floor(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::floor(x); });
}
void Sqrt(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::sqrt(x); });
}
void Exp(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::exp(x); });
}
void Log(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::log(x); });
}
void Expm1(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::expm1(x); });
}
void Log1p(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::log1p(x); });
}
void Erf(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::erf(x); });
}
void Sin(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::sin(x); });
}
void Cos(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::cos(x); });
}
void Tan(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::tan(x); });
}
void Asin(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::asin(x); });
}
void Acos(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::acos(x); });
}
void Atan(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::atan(x); });
}
void Sinh(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::sinh(x); });
}
void Cosh(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::cosh(x); });
}
void Tanh(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::tanh(x); });
}
void Asinh(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::asinh(x); });
}
void Acosh(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::acosh(x); });
}
void Atanh(const KernelContext& context) {
  MapFloats(context, [](auto x) { return std::atanh(x); });
}

}  // namespace mortise::aicpu
