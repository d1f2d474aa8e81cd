// Quantised convolutions on AMX. microkernels.cpp includes this once for each instruction set, whose vectors requantise
// the sums.
#include <algorithm>
#include <array>

#include "simd/amx/unit.hpp"
#include "simd/common-inl.h"
#include "simd/int8_kernel.hpp"

HWY_BEFORE_NAMESPACE();
namespace mortise::aicore::HWY_NAMESPACE {

// The rows of a tile are evenly spaced, as are the windows of a line. A tile that runs on into the next line also takes
// the rows between the two, whose sums are dropped. So windows are read in place, however short the lines are.
class WindowTiler {
 public:
  explicit WindowTiler(const Int8Strip& strip) : windows_(strip.windows), step_(strip.window_step) {}

  // The windows that have been given a row.
  size_t taken() const { return taken_; }

  // Makes a tile of the next windows, if any are left. Its sums will start at `first_row`. The row of each window is
  // written to `rows`, which starts with that of window `first_window`.
  LeftRows Take(size_t first_row, size_t first_window, std::array<uint8_t, kAmxRows>& rows) {
    if (taken_ == windows_.size()) return {};
    const uint8_t* const first = windows_[taken_];
    const auto distance = [&](size_t window) { return static_cast<size_t>(windows_[window] - first); };
    size_t height = 0;
    // A tile is lower only where it would pass the last window, since another height needs another configuration.
    for (; height < kTileHeight && height * step_ <= distance(windows_.size() - 1); ++height) {
      if (distance(taken_) == height * step_) rows[taken_++ - first_window] = static_cast<uint8_t>(first_row + height);
    }
    return {first, height};
  }

 private:
  std::span<const uint8_t* const> windows_;
  size_t step_;
  size_t taken_ = 0;
};

// Makes results of the sums of the windows from `first_window` on, which are in `rows`.
inline void RequantizeBlock(const Int8Strip& strip, size_t first_window, std::span<const uint8_t> rows,
                            const BlockSums& block) {
  const ByteRounder round(strip.requantization.output);
  const int32_t* const window_sums = strip.window_sums;
  const size_t y_stride = strip.y_stride;
  for (size_t filter = 0; filter < strip.filters; filter += kByteLanes) {
    const Requantization q = strip.requantization.From(filter);
    const size_t count = std::min(kByteLanes, strip.filters - filter);
    IntegerVector initial[4];
    MORTISE_UNROLLED for (size_t v = 0; v < 4; ++v) initial[v] = hn::BitCast(kIntegers, InitialSums(q, v * kLanes));
    uint8_t* y = strip.y + first_window * y_stride + filter * q.result_size();
    for (size_t i = 0; i < rows.size(); ++i, y += y_stride) {
      Vector sums[4];
      MORTISE_UNROLLED for (size_t v = 0; v < 4; ++v) {
        auto sum = hn::Add(hn::BitCast(kIntegers, Read(&block.rows[rows[i]][filter + v * kLanes])), initial[v]);
        if (HWY_UNLIKELY(window_sums != nullptr)) {
          const auto shifts = hn::LoadU(kIntegers, q.shifts + v * kLanes);
          sum = hn::Sub(sum, hn::Mul(hn::Set(kIntegers, window_sums[first_window + i]), shifts));
        }
        sums[v] = hn::BitCast(kFloats, sum);
      }
      if (HWY_UNLIKELY(q.result != Requantization::Result::kBytes)) {
        float wide[kByteLanes];
        MORTISE_UNROLLED for (size_t v = 0; v < 4; ++v) Write(sums[v], wide + v * kLanes);
        WriteWideResults(q, wide, count, y);
        continue;
      }
      MORTISE_UNROLLED for (size_t v = 0; v < 4; ++v) {
        sums[v] = ScaleSums(sums[v], Read(q.factors + v * kLanes), Read(q.offsets + v * kLanes));
      }
      WriteBytes(round(sums[0], sums[1], sums[2], sums[3]), y, count);
    }
  }
}

inline void RunAmxStrip(const Int8Strip& strip) {
  TileScope tiles;
  BlockSums sums{};  // Requantising reads whole vectors, also past a narrow panel.
  TileBlock block{.row_stride = strip.window_step,
                  .runs = strip.runs,
                  .steps = strip.run_size / kTileBytes,
                  .panel = strip.panel,
                  .width = RoundUp(strip.filters, kTileWords)};
  const size_t panel_size = strip.runs.size() * strip.run_size * block.width;
  const size_t windows = strip.windows.size();
  for (WindowTiler tiler(strip); tiler.taken() < windows;) {
    const size_t first = tiler.taken();
    std::array<uint8_t, kAmxRows> rows{};
    block.top = tiler.Take(0, first, rows);
    block.bottom = tiler.Take(kTileHeight, first, rows);
    block.prefetch = ShareOfPrefetch(strip.next_panel, panel_size, first, tiler.taken(), windows);
    tiles.Multiply(&TileUnit::multiply_int8, block, sums);
    RequantizeBlock(strip, first, std::span(rows).first(tiler.taken() - first), sums);
  }
}

}  // namespace mortise::aicore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
