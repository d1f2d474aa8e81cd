#include "linalg/matrix.hpp"

#include <algorithm>
#include <type_traits>

#include "common/parallel.hpp"
#include "common/shapes.hpp"

namespace mortise::aicpu {
namespace {

// Tiles are the same for any number of threads, so sums are too. Eigen packs a tile's operands on the stack, and not
// the heap, as long as neither passes 128 KiB.
constexpr int64_t kTileSide = 128;
constexpr int64_t kTileDepthBytes = 1024;

bool CanRunEigen() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

template <class T>
void MultiplyAddTile(Matrix<const T> a, Matrix<const T> b, Matrix<T> c) {
  if constexpr (std::is_floating_point_v<T>) {
    if (CanRunEigen()) return EigenMultiplyAdd(a, b, c);
  }
  for (int64_t row = 0; row < c.rows; ++row) {
    for (int64_t k = 0; k < a.columns; ++k) {
      const T factor = a(row, k);
      for (int64_t column = 0; column < c.columns; ++column) c(row, column) += factor * b(k, column);
    }
  }
}

}  // namespace

template <class T>
void MultiplyAdd(const ThreadPool& pool, Matrix<const T> a, Matrix<const T> b, Matrix<T> c) {
  constexpr int64_t kTileDepth = kTileDepthBytes / sizeof(T);
  const int64_t tiles_across = CeilDiv(c.columns, kTileSide);
  ParallelTasks(pool, CeilDiv(c.rows, kTileSide) * tiles_across, [&](int64_t tile, int64_t /*worker*/) {
    const int64_t row = tile / tiles_across * kTileSide;
    const int64_t column = tile % tiles_across * kTileSide;
    const int64_t height = std::min(kTileSide, c.rows - row);
    const int64_t width = std::min(kTileSide, c.columns - column);
    for (int64_t k = 0; k < a.columns; k += kTileDepth) {
      const int64_t depth = std::min(kTileDepth, a.columns - k);
      MultiplyAddTile(a.Block(row, k, height, depth), b.Block(k, column, depth, width),
                      c.Block(row, column, height, width));
    }
  });
}

template void MultiplyAdd(const ThreadPool&, Matrix<const float>, Matrix<const float>, Matrix<float>);
template void MultiplyAdd(const ThreadPool&, Matrix<const double>, Matrix<const double>, Matrix<double>);
template void MultiplyAdd(const ThreadPool&, Matrix<const int64_t>, Matrix<const int64_t>, Matrix<int64_t>);
template void MultiplyAdd(const ThreadPool&, Matrix<const uint64_t>, Matrix<const uint64_t>, Matrix<uint64_t>);

}  // namespace mortise::aicpu
