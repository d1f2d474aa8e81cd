#include "team.hpp"

#include <array>
#include <atomic>

namespace mortise::aicore {

// Each member starts on a contiguous share, which is likely to be what it wrote in the task before, and then helps
// with the others.
void Team::Share(ThreadPool pool, size_t count, const void* body, void (*call)(const void*, size_t, size_t)) const {
  struct alignas(64) Cursor {
    std::atomic<size_t> taken;
  };
  std::array<Cursor, 16> cursors{};
  const size_t members = std::min(size_, count);
  const size_t shares = std::min(members, cursors.size());
  pool.ParallelFor(members, [&](size_t member) {
    for (size_t turn = 0; turn < shares; ++turn) {
      const size_t share = (member + turn) % shares;
      const size_t begin = count * share / shares;
      const size_t end = count * (share + 1) / shares;
      const auto take = [&] { return begin + cursors[share].taken.fetch_add(1, std::memory_order_relaxed); };
      for (size_t item = take(); item < end; item = take()) call(body, item, member);
    }
  });
}

void Team::RunGemm(ThreadPool pool, const GemmArgs& args) const {
  if (size_ == 1) return aicore::RunGemm(args);
  // Cut the result along its longer side, so that the operand which every piece reads again is the smaller one.
  const Microkernel& kernel = *args.kernel;
  const size_t width = kernel.nr * PanelsAtOnce(args.rows);
  const size_t tiles = DivideUp(args.rows, kernel.mr);
  const size_t panels = DivideUp(args.columns, width);
  size_t down = 1;
  size_t across = 1;
  while (down * across < pieces() && (down < tiles || across < panels)) {
    const bool cut_rows = down < tiles && (across == panels || args.rows / down > args.columns / across);
    if (cut_rows) {
      down = std::min(down * 2, tiles);
    } else {
      across = std::min(across * 2, panels);
    }
  }
  const auto first_row = [&](size_t part) { return std::min(tiles * part / down * kernel.mr, args.rows); };
  const auto first_column = [&](size_t part) { return std::min(panels * part / across * width, args.columns); };
  // Neighbouring pieces, which one thread takes, share their part of the larger operand.
  const bool by_rows = args.rows > args.columns;
  ForEach(pool, down * across, [&](size_t piece, size_t member) {
    const size_t i = by_rows ? piece / across : piece % down;
    const size_t j = by_rows ? piece % across : piece / down;
    GemmArgs block = args.Block(first_row(i), first_row(i + 1) - first_row(i), first_column(j),
                                first_column(j + 1) - first_column(j));
    if (j + 1 < across) block.next_packed_b = args.PanelAt(first_column(j + 1));
    block.scratch += member * kernel.scratch_size;
    aicore::RunGemm(block);
  });
}

}  // namespace mortise::aicore
