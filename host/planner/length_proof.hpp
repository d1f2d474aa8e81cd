// Proves that a segment's shapes are linear in a length, over a range of lengths.
#pragma once

#include <memory>
#include <vector>

#include "planner/propagate.hpp"

namespace mortise::host {

// A segment's nodes at the shapes of one run.
struct ShapedSegment {
  std::vector<const Node*> nodes;
  std::vector<std::shared_ptr<ShapedNode>> shaped;
  std::vector<Guard> guards;
};

// `guess` has the values from outside the segment, and their length in the run that `segment` shows as its `low`.
// This adds the segment's own, and the range in which they hold: it starts at or before that length, or else just
// after it. Throws kUnsupported, with the reason, if there is no such range.
Lengths ProveLengths(const CompiledModel& compiled, const ShapedSegment& segment, const Lengths& guess);

}  // namespace mortise::host
