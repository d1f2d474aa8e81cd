// Folds a tensor of either format along any of its axes.
#pragma once

#include <algorithm>
#include <functional>

#include "layout.hpp"
#include "simd/fold.hpp"
#include "team.hpp"

namespace mortise::aicore {

class Reducer {
 public:
  // `kept` is `dims` with 1 on each axis to fold. The results are numbered as in a tensor of `kept` and `kept_format`.
  Reducer(Fold fold, Dims dims, int32_t format, Dims kept, int32_t kept_format, size_t threads);

  // Of the elements in each result.
  double count() const { return static_cast<double>(runs_.size() * run_.extent); }
  // These read a tally of kMoments.
  double MeanOf(const Tally& tally) const { return tally.pivot + tally.total / count(); }
  double VarianceOf(const Tally& tally) const {
    return std::max((tally.extra - tally.total * tally.total / count()) / count(), 0.0);
  }

  // Calls emit(number, tally) for each result, from any of the threads.
  template <class Emit>
  void Run(ThreadPool pool, const float* x, const Emit& emit) const {
    // A std::function holds a reference in place, so it allocates nothing.
    RunInto(pool, x, Sink(std::cref(emit)));
  }

 private:
  using Sink = std::function<void(size_t, const Tally&)>;

  void RunInto(ThreadPool pool, const float* x, const Sink& emit) const;
  Tally Start(const float* x, size_t first) const;
  void ReduceRows(const float* x, size_t slab, const Sink& emit) const;
  void ReduceColumns(const float* x, size_t slab, size_t column, size_t columns, const Sink& emit) const;

  Fold fold_;
  Walk runs_;           // The axes to fold, but for the innermost of them,
  Walk::Axis run_;      // which is this.
  Walk slabs_;          // The kept axes, with strides in the input and among the results,
  Walk::Axis columns_;  // but for the input's innermost axis, if that is kept.
  Team team_;
};

}  // namespace mortise::aicore
