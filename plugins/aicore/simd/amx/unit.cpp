#include "simd/amx/unit.hpp"

namespace mortise::aicore {
namespace {

const TileUnit* tiles_in_use = nullptr;

// Tiles are only as high as their rows, so that no load reads past an operand.
TileConfig ConfigFor(size_t top_rows, size_t bottom_rows) {
  TileConfig config{.palette = 1};
  const auto shape = [&](std::initializer_list<Tile> tiles, size_t rows) {
    for (const Tile tile : tiles) {
      config.rows[tile] = static_cast<uint8_t>(rows);
      config.row_bytes[tile] = rows > 0 ? kTileBytes : 0;
    }
  };
  shape({kTopA, kTopLeft, kTopRight}, top_rows);
  shape({kBottomA, kBottomLeft, kBottomRight}, bottom_rows);
  shape({kLeftB, kRightB}, kTileHeight);
  return config;
}

}  // namespace

void UseTiles(const TileUnit& unit) { tiles_in_use = &unit; }
const TileUnit* TilesInUse() { return tiles_in_use; }

TileScope::TileScope() : unit_(*tiles_in_use) { unit_.read_config(before_); }

TileScope::~TileScope() { before_.palette == 0 ? unit_.release() : unit_.configure(before_); }

void TileScope::Multiply(TileUnit::Multiply TileUnit::* operands, const TileBlock& block, BlockSums& sums) {
  if (block.top.count != top_rows_ || block.bottom.count != bottom_rows_) {
    top_rows_ = block.top.count;
    bottom_rows_ = block.bottom.count;
    unit_.configure(ConfigFor(top_rows_, bottom_rows_));
  }
  (unit_.*operands)(block, sums);
}

}  // namespace mortise::aicore
