// Expand and Tile. The output's shape says all that their second inputs do.
#include "movement/operands.hpp"
#include "movement/rearrange.hpp"
#include "table.hpp"

namespace mortise::aicore {
namespace {

// Broadcasting an axis is tiling one of extent 1.
std::unique_ptr<Operation> MakeRepeat(Node node, const Settings& settings) {
  const Value x = node.Input(0);
  const Dims dims = node.Output(0).dims();
  const int32_t format = x.dims().size() == dims.size() ? x.format() : kNd;
  Shape tile(dims.size() - x.dims().size(), 1);
  tile.insert(tile.end(), x.dims().begin(), x.dims().end());
  const Strides from = StridesOf(tile, format);
  const Strides to = StridesOf(dims, format);
  Rearrange::Loops loops;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (tile[axis] == 0 || dims[axis] % tile[axis] != 0) Fail("shape ", x.dims(), " does not tile ", dims);
    loops.push_back({dims[axis] / tile[axis], 0, to[axis] * tile[axis]});
    loops.push_back({tile[axis], from[axis], to[axis]});
  }
  return std::make_unique<Rearrange>(node, std::move(loops), format, format, settings);
}

const Registration kRepeatRows([](Table& table) {
  table.Add({.type = "Expand", .since = 8, .make = MakeRepeat, .check = CheckMovable, .checks_types = true});
  table.Add({.type = "Tile", .since = 6, .make = MakeRepeat, .check = CheckMovable, .checks_types = true});
});

}  // namespace
}  // namespace mortise::aicore
