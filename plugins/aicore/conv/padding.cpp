#include "conv/padding.hpp"

#include <algorithm>
#include <optional>

#include "movement/operands.hpp"

namespace mortise::aicore {
namespace {

struct Margins {
  int64_t before = 0;
  int64_t after = 0;

  bool operator==(const Margins&) const = default;
};

// For each axis, if the pads are constants. Bad ones give nothing, and the Pad then runs alone and reports them.
std::optional<std::vector<Margins>> MarginsOf(Node pad, int64_t rank) {
  const Value pads = InputOrAttribute(pad, 1, pad, "pads");
  const Value axes = pad.Input(3);
  const size_t count = axes ? axes.size() : rank;
  if (!pads || !pads.is_constant() || pads.size() != 2 * count) return std::nullopt;
  std::vector<Margins> margins(rank);
  std::vector<bool> is_listed(rank);
  for (size_t i = 0; i < count; ++i) {
    int64_t axis = axes ? IntegerAt(axes, i) : static_cast<int64_t>(i);
    if (axis < 0) axis += rank;
    if (axis < 0 || axis >= rank || is_listed[axis]) return std::nullopt;
    is_listed[axis] = true;
    margins[axis] = {IntegerAt(pads, i), IntegerAt(pads, count + i)};
  }
  return margins;
}

bool PadsWithZero(Node pad) {
  if (pad.StringAttr("mode", "constant") != "constant") return false;
  const Value value = pad.Input(2);
  return value ? IsScalarConstant(value) && *value.data<float>() == 0 : pad.FloatAttr("value", 0) == 0;
}

}  // namespace

bool FoldsIntoWindow(Node pad, Node conv) {
  // A constant could be the weights too, which are released once they are packed.
  if (pad.Input(0).is_constant() || !PadsWithZero(pad)) return false;
  const std::optional<std::vector<Margins>> margins = MarginsOf(pad, conv.Input(1).rank());
  if (!margins || (*margins)[0] != Margins() || (*margins)[1] != Margins()) return false;
  return std::ranges::none_of(*margins, [](Margins axis) { return axis.before < 0 || axis.after < 0; });
}

void FoldIntoWindow(Node pad, std::vector<WindowAxis>& axes) {
  const std::vector<Margins> margins = MarginsOf(pad, std::ssize(axes) + 2).value();
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto [before, after] = margins[i + 2];
    axes[i].input -= before + after;
    axes[i].pad_begin += before;
    axes[i].pad_end += after;
  }
}

}  // namespace mortise::aicore
