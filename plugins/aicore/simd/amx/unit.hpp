// AMX, Intel's matrix unit. It has eight registers, called tiles, of 16 rows by 64 bytes. One instruction multiplies
// two tiles and adds the product to a third. Only block.hpp uses tile instructions, and it is compiled twice: for the
// hardware, and for a software model that runs anywhere.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <expected>
#include <span>
#include <string>

#include "simd/encoding.hpp"

namespace mortise::aicore {

inline constexpr size_t kTileHeight = 16;
inline constexpr size_t kTileBytes = 64;  // Of one row.
inline constexpr size_t kTileWords = kTileBytes / kWordSize;
inline constexpr size_t kTileSize = kTileHeight * kTileBytes;

// A block of results is up to two tiles high and four wide.
inline constexpr size_t kAmxRows = 2 * kTileHeight;
inline constexpr size_t kAmxColumns = 4 * kTileWords;
template <Encoding kEncoding>
inline constexpr size_t kAmxDepth = kTileBytes / TermSize(kEncoding);
// The bfloat16 numbers that add up to one float32.
inline constexpr size_t kSplitParts = 3;

// The operand of LDTILECFG.
struct alignas(64) TileConfig {
  uint8_t palette = 0;  // 0 means that the tiles are not in use.
  uint8_t start_row = 0;
  std::array<uint8_t, 14> reserved{};
  std::array<uint16_t, 16> row_bytes{};
  std::array<uint8_t, 16> rows{};
};
static_assert(sizeof(TileConfig) == 64);

// Float32 sums, or the bits of int32 ones.
struct alignas(64) BlockSums {
  float rows[kAmxRows][kAmxColumns];
};

// Up to kTileHeight rows of the left side.
struct LeftRows {
  const uint8_t* data = nullptr;
  size_t count = 0;
};

// Some rows times one panel. Distances and strides count bytes.
struct TileBlock {
  LeftRows top;
  LeftRows bottom;  // It may be empty. Its sums start at row kTileHeight.
  size_t row_stride;
  // A row is runs of neighbouring terms, at these distances from its start. Each has `steps` times kTileBytes.
  std::span<const size_t> runs;
  size_t steps;
  const uint8_t* panel;
  size_t width;  // Of the panel, in columns. It is a multiple of kTileWords.
  // Memory to fetch into cache meanwhile, evenly over the steps.
  std::span<const uint8_t> prefetch{};
};

// Its functions act on the calling thread's tiles.
struct TileUnit {
  // The tiles must be configured for the block's rows.
  using Multiply = void (*)(const TileBlock& block, BlockSums& sums);

  const char* name;
  void (*read_config)(TileConfig& config);
  void (*configure)(const TileConfig& config);
  void (*release)();
  Multiply multiply_int8;
  Multiply multiply_bfloat16;
  // Each step of either side is kSplitParts times as large: it has the high parts, the middle ones and the low ones.
  Multiply multiply_split;
};

// Asks the kernel to let this process use the hardware. The error says why it cannot.
std::expected<const TileUnit*, std::string> RequestHardwareTiles();
// It throws where the hardware would fault.
const TileUnit& ModelTiles();

// Adds the AMX rows to the microkernel table. That changes how weights are packed, so it must come before any use.
void UseTiles(const TileUnit& unit);
// Null unless UseTiles was called.
const TileUnit* TilesInUse();

// The calling thread's use of the tiles. The thread may be the application's, so it gets back the configuration that it
// had. If it had none, the tiles are released, which spares every later context switch 8 KiB of state.
class TileScope {
 public:
  TileScope();
  TileScope(const TileScope&) = delete;
  TileScope& operator=(const TileScope&) = delete;
  ~TileScope();

  void Multiply(TileUnit::Multiply TileUnit::* operands, const TileBlock& block, BlockSums& sums);

 private:
  TileConfig before_;
  const TileUnit& unit_;
  size_t top_rows_ = 0;
  size_t bottom_rows_ = 0;
};

// The roles of the eight tiles.
enum Tile : uint8_t { kTopLeft, kTopRight, kBottomLeft, kBottomRight, kTopA, kBottomA, kLeftB, kRightB, kTileCount };

}  // namespace mortise::aicore
