#include "reduction/reducer.hpp"

#include <cmath>

namespace mortise::aicore {
namespace {

Shape FoldedDims(Dims dims, Dims kept) {
  Shape folded = dims.ToVector();
  for (size_t axis = 0; axis < folded.size(); ++axis) {
    if (kept[axis] != 1) folded[axis] = 1;
  }
  return folded;
}

}  // namespace

Reducer::Reducer(Fold fold, Dims dims, int32_t format, Dims kept, int32_t kept_format, size_t threads)
    : fold_(fold),
      runs_(FoldedDims(dims, kept), format, {StridesOf(dims, format)}),
      run_(runs_.TakeInnermost()),
      slabs_(kept, format, {StridesOf(dims, format), StridesOf(kept, kept_format)}),
      columns_(run_.strides[0] == 1 ? Walk::Axis() : slabs_.TakeInnermost()),
      team_(threads, ElementCount(dims) * kElementWork) {}

void Reducer::RunInto(ThreadPool pool, const float* x, const Sink& emit) const {
  const size_t slabs = slabs_.size();
  // Blocks of columns are as wide as the threads allow, so that memory is read in order.
  const size_t widest = std::min(DivideUp(columns_.extent, DivideUp(team_.size(), slabs)), kMostFoldedColumns);
  const size_t width = EvenShare(columns_.extent, widest, kCacheLineFloats);
  const size_t blocks = DivideUp(columns_.extent, width);
  team_.ForRanges(pool, slabs * blocks, [&](size_t begin, size_t end, size_t /*member*/) {
    for (size_t block = begin; block < end; ++block) {
      if (columns_.extent == 1) {
        ReduceRows(x, block, emit);
      } else {
        const size_t column = block % blocks * width;
        ReduceColumns(x, block / blocks, column, std::min(width, columns_.extent - column), emit);
      }
    }
  });
}

Tally Reducer::Start(const float* x, size_t first) const {
  if (fold_ == Fold::kMax || fold_ == Fold::kMin) return {fold_ == Fold::kMax ? -kInfinity : kInfinity, 0, 0};
  return {0, 0, fold_ == Fold::kMoments && count() > 0 && std::isfinite(x[first]) ? x[first] : 0};
}

void Reducer::ReduceRows(const float* x, size_t slab, const Sink& emit) const {
  const Walk::Offsets offsets = slabs_.At(slab);
  Tally tally = Start(x, offsets[0]);
  for (size_t run = 0; run < runs_.size() && run_.extent > 0; ++run) {
    FoldRow(fold_, x + offsets[0] + runs_.At(run)[0], run_.extent, tally);
  }
  emit(offsets[1], tally);
}

void Reducer::ReduceColumns(const float* x, size_t slab, size_t column, size_t columns, const Sink& emit) const {
  const Walk::Offsets offsets = slabs_.At(slab);
  const size_t first = offsets[0] + column;
  ColumnTallies tallies;
  for (size_t i = 0; i < RoundUp(columns, kCacheLineFloats); ++i) {
    const Tally start = i < columns ? Start(x, first + i) : Tally{};
    tallies.total[i] = start.total;
    tallies.extra[i] = start.extra;
    tallies.pivot[i] = start.pivot;
  }
  for (size_t run = 0; run < runs_.size() && run_.extent > 0; ++run) {
    FoldColumns(fold_, x + first + runs_.At(run)[0], run_.extent, columns, run_.strides[0], tallies);
  }
  for (size_t i = 0; i < columns; ++i) {
    emit(offsets[1] + (column + i) * columns_.strides[1], {tallies.total[i], tallies.extra[i], tallies.pivot[i]});
  }
}

}  // namespace mortise::aicore
