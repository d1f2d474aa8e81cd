// Caches that grow in place. ND cannot if an axis before the growing one has more than one entry, so a cache that the
// session carries from run to run takes a format of aicore's own: see CacheFormat.
#pragma once

#include "lengths/view.hpp"
#include "operation.hpp"

namespace mortise::aicore {

// For an output that starts with an input along `axis`. It asks to append wherever the formats allow that.
void PlanCache(Node node, const RunningParam& param, size_t past, size_t present, size_t axis);
// Has an input that is read through a View stay in a cache's format, if it arrives in one.
void KeepCacheFormat(Node node, const RunningParam& param, size_t input);

// Copies the first `count` entries along the views' `axis`, unless the host granted the wish to append.
void CopyPast(const Team& team, ThreadPool pool, const View& past, const View& present, size_t axis, size_t count);

// Whether a Concat makes a cache longer, or only passes one on.
bool JoinsCache(Node concat);
// For such a Concat, or one whose sizes come at launch.
Factory MakeConcatOfViews;

}  // namespace mortise::aicore
