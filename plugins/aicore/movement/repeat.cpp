// Expand and Tile. Broadcasting an axis is tiling one of extent 1, and the output's shape says how often.
#include "lengths/copy.hpp"
#include "movement/operands.hpp"
#include "movement/rearrange.hpp"
#include "table.hpp"

namespace mortise::aicore {
namespace {

class Repeat : public Rearrange {
 public:
  Repeat(Node node, const Settings& settings)
      : Rearrange(node, LoopsOf(node), FormatOf(node), FormatOf(node), settings) {}

 private:
  static int32_t FormatOf(Node node) {
    return node.Input(0).rank() == node.Output(0).rank() ? node.Input(0).format() : kNd;
  }

  static Loops LoopsOf(Node node) {
    const Value x = node.Input(0);
    const Dims dims = node.Output(0).dims();
    Shape tile(dims.size() - x.dims().size(), 1);
    tile.insert(tile.end(), x.dims().begin(), x.dims().end());
    const Strides from = StridesOf(tile, FormatOf(node));
    const Strides to = StridesOf(dims, FormatOf(node));
    Loops loops;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (tile[axis] == 0 || dims[axis] % tile[axis] != 0) Fail("shape ", x.dims(), " does not tile ", dims);
      loops.push_back({dims[axis] / tile[axis], 0, to[axis] * tile[axis]});
      loops.push_back({tile[axis], from[axis], to[axis]});
    }
    return loops;
  }
};

// The host checks a constant shape. It does not look at a computed one if the input alone decides the output's shape.
void CheckExpansion(const KernelContext& context) {
  const Dims wanted = context.Input(1).elements<int64_t>();
  if (!BroadcastsTo(wanted, context.Output(0).dims())) {
    Fail("shapes ", context.Input(0).dims(), " and ", wanted, " do not broadcast");
  }
}

class Expand final : public Repeat {
 public:
  Expand(Node node, const Settings& settings) : Repeat(node, settings), is_constant_(node.Input(1).is_constant()) {}

  void Plan(const RunningParam& param) const override {
    Repeat::Plan(param);
    // A view would have no launch in which to check.
    if (!is_constant_) param.output(0).alias = MORTISE_ALIAS_NONE;
  }

  void Run(const KernelContext& context) const override {
    CheckExpansion(context);
    Repeat::Run(context);
  }

 private:
  bool is_constant_;
};

class ExpandForLengths final : public ViewCopy {
 public:
  using ViewCopy::ViewCopy;

  void Run(const KernelContext& context) const override {
    CheckExpansion(context);
    ViewCopy::Run(context);
  }
};

const Registration kRepeatRows([](Table& table) {
  table.Add({.type = "Expand",
             .since = 8,
             .make = Make<Expand>,
             .check = CheckMovable,
             .checks_types = true,
             .make_for_lengths = Make<ExpandForLengths>});
  table.Add({.type = "Tile", .since = 6, .make = Make<Repeat>, .check = CheckMovable, .checks_types = true});
});

}  // namespace
}  // namespace mortise::aicore
