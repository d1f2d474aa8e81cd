#include "broadcast.hpp"

#include <algorithm>

namespace mortise::aicore {

Shape AlignedDims(Dims dims, size_t rank) {
  Shape aligned(rank - dims.size(), 1);
  aligned.insert(aligned.end(), dims.begin(), dims.end());
  return aligned;
}

bool MayJoinNhwc(Dims dims, size_t rank) { return dims.size() == rank || IsSameInBothFormats(AlignedDims(dims, rank)); }

BinaryLoop::BinaryLoop(Arithmetic arithmetic, const Activation& activation, Dims dims, int32_t format, const Strides& a,
                       const Strides& b, size_t threads)
    : arithmetic_(arithmetic),
      activation_(activation),
      matrices_(dims, format, {a, b}),
      row_(matrices_.TakeInnermost()),
      column_(matrices_.TakeInnermost()),
      team_(threads, ElementCount(dims) * kElementWork) {}

void BinaryLoop::Run(ThreadPool pool, const float* a, const float* b, float* y, const float* c) const {
  constexpr size_t kChunk = 2048;  // Stays in the first-level cache for the activation.
  const size_t width = row_.extent;
  team_.ForRanges(pool, matrices_.size() * column_.extent * width, [&](size_t begin, size_t end, size_t /*member*/) {
    while (begin < end) {
      const Walk::Offsets offsets = matrices_.At(begin / width / column_.extent);
      const size_t down = begin / width % column_.extent;
      const size_t across = begin % width;
      const size_t room = std::min(end - begin, kChunk);
      const size_t count = std::min(width - across, room);
      const size_t rows = count < width ? 1 : std::min(room / width, column_.extent - down);
      const auto row = [&](const float* data, size_t operand) {
        return Row{data + offsets[operand] + down * column_.strides[operand] + across * row_.strides[operand],
                   row_.strides[operand] == 0, column_.strides[operand]};
      };
      Combine(arithmetic_, row(a, 0), row(b, 1), row(c != nullptr ? c : b, 1), y + begin, count, rows);
      Activate(activation_, y + begin, y + begin, rows * count);
      begin += rows * count;
    }
  });
}

}  // namespace mortise::aicore
