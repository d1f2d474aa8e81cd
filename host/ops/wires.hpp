// Short spellings of the nodes that most decompositions need. All of them work with open dimensions.
#pragma once

#include "ops/extent.hpp"

namespace mortise::host {

// A constant in the body of `beside`.
Wire ConstantBeside(const Wire& beside, Tensor tensor);
// 0, 1, and so on below `count`, as int64.
Wire CountUpBeside(const Wire& beside, const Extent& count);

Wire ReshapeTo(const Wire& x, const Extents& dims);
// Keeps the first `kept` axes, with what is known of them, and gives the rest these sizes, of which none may be 0.
Wire ReshapeAfter(const Wire& x, size_t kept, const Extents& dims);
Wire ExpandTo(const Wire& x, const Extents& dims);
Wire InsertAxes(const Wire& x, const Extents& axes);
Wire PermuteAxes(const Wire& x, const Shape& permutation);
Wire SliceAlong(const Wire& x, int64_t axis, const Extent& start, const Extent& end);
Wire GatherAlong(const Wire& x, int64_t axis, const Wire& indices);
// Absent parts are left out.
Wire ConcatAlong(int64_t axis, Wires parts);
// Either may be absent.
Wire SumOfPresent(const Wire& a, const Wire& b);

// Gives this rank to a value whose rank is unknown. A run then fails if it has another.
Wire AssumeRank(const Wire& x, int64_t rank);
// The integers x, in a run that fails with these words if any of `is_wrong` is true. That must broadcast to x.
Wire FailWhere(const Wire& is_wrong, const std::string& words, const Wire& x);
// For ids of rows, since Gather would count a negative one from the end.
Wire FailIfNegative(const Wire& ids, std::string_view name);

}  // namespace mortise::host
