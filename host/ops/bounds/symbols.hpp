// The operations on sizes whose results are no polynomials.
#pragma once

#include <map>
#include <set>
#include <utility>

#include "ops/bounds/size.hpp"

namespace mortise::host::bounds {

// Where the operands' ranges do not decide a result, it becomes a new variable. The same operands give the same
// variable again, since exporters compute one size in many places.
class Symbols {
 public:
  Size Min(const Size& a, const Size& b);
  Size Max(const Size& a, const Size& b);
  // Rounds towards zero. The result holds in the runs where the divisor is 1 or more.
  Size Quotient(const Size& dividend, const Size& divisor);
  // How many steps start within the distance: none if that is negative. The step is 1 or more.
  Size StepsIn(const Size& distance, int64_t step);
  // What two dimensions broadcast to, in the runs where they do.
  Size Broadcast(const Size& a, const Size& b);
  Sizes Broadcast(const Sizes& a, const Sizes& b);

  // The differences whose signs Min and Max could not tell. Within narrower ranges they might.
  const Sizes& open_signs() const { return open_signs_; }

 private:
  using Results = std::map<std::pair<Size, Size>, Size>;

  Sizes open_signs_;
  Results minima_;
  Results maxima_;
  Results quotients_;
  // A broadcast of broadcasts is known by the set of dimensions that went into it.
  std::map<std::set<Size>, Size> broadcasts_;
  std::map<Size, std::set<Size>> broadcast_parts_;
};

// One of the two.
Size Either(const Size& a, const Size& b);

}  // namespace mortise::host::bounds
