// A software model of the tile instructions, as Intel's Software Developer's Manual defines them for palette 1. It lets
// tests run the AMX microkernels on any processor. Instructions are never interrupted, so start_row stays 0.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "simd/amx/block.hpp"

namespace mortise::aicore {
namespace {

using TileRow = std::array<uint32_t, kTileWords>;
using TileData = std::array<TileRow, kTileHeight>;

struct TileState {
  TileConfig config;
  std::array<TileData, kTileCount> tiles{};
};
thread_local TileState state;

void Require(bool condition, const char* fault) {
  if (!condition) throw std::logic_error(std::string("AMX would fault: ") + fault);
}

void CheckConfig(const TileConfig& config) {
  Require(config.palette == 1, "there is no such palette");
  Require(config.start_row == 0 && config.reserved == decltype(config.reserved){}, "a reserved byte is set");
  for (size_t tile = 0; tile < config.rows.size(); ++tile) {
    const size_t rows = config.rows[tile];
    const size_t bytes = config.row_bytes[tile];
    Require(tile < kTileCount || rows == 0, "a tile past the last is configured");
    Require(rows <= kTileHeight && bytes <= kTileBytes, "a tile is too large");
    Require((rows == 0) == (bytes == 0), "a tile has rows or columns, but not both");
  }
}

// A tile as an operand of an instruction.
struct Operand {
  explicit Operand(int tile)
      : data(state.tiles.at(tile)), rows(state.config.rows[tile]), words(state.config.row_bytes[tile] / kWordSize) {
    Require(state.config.palette != 0 && rows > 0, "the tile is not configured");
    Require(state.config.row_bytes[tile] % kWordSize == 0, "the tile's rows are no whole words");
  }

  TileData& data;
  size_t rows;
  size_t words;
};

// `add_row` adds to a row of sums the product of a row of a and all of b.
void Dot(int sum_tile, int a_tile, int b_tile, void (*add_row)(const TileRow& a, const Operand& b, TileRow& sums)) {
  Require(sum_tile != a_tile && sum_tile != b_tile && a_tile != b_tile, "a product names a tile twice");
  const Operand sums(sum_tile);
  const Operand a(a_tile);
  const Operand b(b_tile);
  Require(sums.rows == a.rows && a.words == b.rows && b.words == sums.words, "the tiles' shapes make no product");
  for (size_t row = 0; row < sums.rows; ++row) {
    add_row(a.data[row], b, sums.data[row]);
    std::fill(sums.data[row].begin() + sums.words, sums.data[row].end(), 0);
  }
}

// TDPBUSD: unsigned bytes times signed ones. The sums wrap around.
void AddByteProducts(const TileRow& a, const Operand& b, TileRow& sums) {
  for (size_t k = 0; k < b.rows; ++k) {
    for (int shift = 0; shift < 32; shift += 8) {
      const int left = static_cast<uint8_t>(a[k] >> shift);
      for (size_t n = 0; n < kTileWords; ++n) sums[n] += left * static_cast<int8_t>(b.data[k][n] >> shift);
    }
  }
}

// Without a branch, so that the loops below are vectorised.
float FlushedIf(bool is_tiny, uint32_t bits) {
  return std::bit_cast<float>(bits & ~(-static_cast<uint32_t>(is_tiny) >> 1));
}

// Subnormal inputs count as zero.
float InputOf(uint32_t bits) { return FlushedIf((bits & 0x7F800000) == 0, bits); }

// Rounds to nearest even, and flushes what would be subnormal. A product of two bfloat16 is exact in double, which is
// also so wide that rounding a sum twice does no harm.
float ResultOf(double x) {
  // The hardware rounds as if exponents had no limit, and then compares.
  const bool is_tiny = std::abs(static_cast<float>(x * 0x1p64)) < 0x1p-62F;
  return FlushedIf(is_tiny, std::bit_cast<uint32_t>(static_cast<float>(x)));
}

// TDPBF16PS: the low halves of the words are summed apart from the high ones, and both from zero.
void AddBFloat16Products(const TileRow& a, const Operand& b, TileRow& sums) {
  std::array<float, kTileWords> even{};
  std::array<float, kTileWords> odd{};
  for (size_t k = 0; k < b.rows; ++k) {
    const double left_even = InputOf(a[k] << 16);
    const double left_odd = InputOf(a[k] & 0xFFFF0000);
    for (size_t n = 0; n < kTileWords; ++n) {
      even[n] = ResultOf(even[n] + left_even * InputOf(b.data[k][n] << 16));
      odd[n] = ResultOf(odd[n] + left_odd * InputOf(b.data[k][n] & 0xFFFF0000));
    }
  }
  for (size_t n = 0; n < kTileWords; ++n) {
    const double both = ResultOf(double{even[n]} + odd[n]);
    sums[n] = std::bit_cast<uint32_t>(ResultOf(both + InputOf(sums[n])));
  }
}

void LoadTile(const Operand& tile, const uint8_t* from, size_t stride) {
  tile.data = {};
  for (size_t row = 0; row < tile.rows; ++row) {
    std::memcpy(tile.data[row].data(), from + row * stride, tile.words * kWordSize);
  }
}

void StoreTile(const Operand& tile, uint8_t* to, size_t stride) {
  for (size_t row = 0; row < tile.rows; ++row) {
    std::memcpy(to + row * stride, tile.data[row].data(), tile.words * kWordSize);
  }
}

struct Model {
  static constexpr const char* kName = "a model of AMX";

  static void ReadConfig(TileConfig& config) { config = state.config; }
  static void Configure(const TileConfig& config) {
    if (config.palette == 0) return Release();
    CheckConfig(config);
    state = {config};
  }
  static void Release() { state = {}; }

  template <int kTile>
  static void Zero() {
    const Operand tile(kTile);
    tile.data = {};
  }
  template <int kTile>
  static void Load(const void* from, size_t stride) {
    LoadTile(Operand(kTile), static_cast<const uint8_t*>(from), stride);
  }
  template <int kTile>
  static void Store(void* to, size_t stride) {
    StoreTile(Operand(kTile), static_cast<uint8_t*>(to), stride);
  }
  template <int kSum, int kA, int kB>
  static void DotBytes() {
    Dot(kSum, kA, kB, AddByteProducts);
  }
  template <int kSum, int kA, int kB>
  static void DotBFloat16() {
    Dot(kSum, kA, kB, AddBFloat16Products);
  }
};

}  // namespace

const TileUnit& ModelTiles() { return kTileUnit<Model>; }

}  // namespace mortise::aicore
