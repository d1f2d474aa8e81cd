#include "ops/bounds/symbols.hpp"

namespace mortise::host::bounds {
namespace {

bool IsNeverAbove(const Size& a, const Size& b) { return a.range().high <= b.range().low || (a - b).range().high <= 0; }

}  // namespace

Size Symbols::Min(const Size& a, const Size& b) {
  if (IsNeverAbove(a, b)) return a;
  if (IsNeverAbove(b, a)) return b;
  open_signs_.push_back(a - b);
  const Interval range = AtCorners(a.range(), b.range(), [](Number x, Number y) { return std::min(x, y); });
  return minima_.try_emplace(std::minmax(a, b), Size::Within(range)).first->second;
}

Size Symbols::Max(const Size& a, const Size& b) {
  if (IsNeverAbove(a, b)) return b;
  if (IsNeverAbove(b, a)) return a;
  open_signs_.push_back(a - b);
  const Interval range = AtCorners(a.range(), b.range(), [](Number x, Number y) { return std::max(x, y); });
  return maxima_.try_emplace(std::minmax(a, b), Size::Within(range)).first->second;
}

Size Symbols::Quotient(const Size& dividend, const Size& divisor) {
  if (std::optional<Size> exact = dividend.DividedBy(divisor)) return *std::move(exact);
  const Interval positive{std::max<Number>(divisor.range().low, 1), std::max<Number>(divisor.range().high, 1)};
  const auto divide = [](Number x, Number y) { return std::isinf(x) ? x : std::trunc(x / y); };
  const Interval range = AtCorners(dividend.range(), positive, divide);
  return quotients_.try_emplace({dividend, divisor}, Size::Within(range)).first->second;
}

Size Symbols::StepsIn(const Size& distance, int64_t step) {
  const Size ahead = Max(distance, 0);
  if (std::optional<Size> exact = ahead.DividedBy(step)) return *std::move(exact);
  return Quotient(ahead + (step - 1), step);
}

Size Symbols::Broadcast(const Size& a, const Size& b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  // A dimension that is not 1 is the result.
  const Interval x = a.range();
  const Interval y = b.range();
  if (!x.Contains(1) && !b.number()) return a;
  if (!y.Contains(1)) return b;

  std::set<Size> parts;
  for (const Size& size : {a, b}) {
    const auto found = broadcast_parts_.find(size);
    parts.insert_range(found != broadcast_parts_.end() ? found->second : std::set{size});
  }
  // It is the larger of the two, except that 0 and 1 give 0.
  const Interval range{x.low <= 0 || y.low <= 0 ? 0 : std::max(x.low, y.low), std::max(x.high, y.high)};
  const Size& result = broadcasts_.try_emplace(parts, Size::Within(range)).first->second;
  broadcast_parts_.try_emplace(result, std::move(parts));
  return result;
}

Sizes Symbols::Broadcast(const Sizes& a, const Sizes& b) {
  Sizes result = a.size() >= b.size() ? a : b;
  for (size_t i = 1; i <= std::min(a.size(), b.size()); ++i)
    result[result.size() - i] = Broadcast(a[a.size() - i], b[b.size() - i]);
  return result;
}

Size Either(const Size& a, const Size& b) { return a == b ? a : Size::Within(Hull(a.range(), b.range())); }

}  // namespace mortise::host::bounds
