// Permutations of axes: Transpose, TransData, DepthToSpace and SpaceToDepth.
#include <algorithm>
#include <numeric>

#include "lengths/copy.hpp"
#include "movement/operands.hpp"
#include "movement/rearrange.hpp"
#include "ops/ops.hpp"

namespace mortise::aicore {
namespace {

class Transposition final : public Rearrange {
 public:
  Transposition(Node node, const Settings& settings)
      : Rearrange(node, LoopsOf(node, kNd), node.Input(0).format(), kNd, settings),
        is_nhwc_view_(!IsIdentity(LoopsOf(node, kNd)) && IsIdentity(LoopsOf(node, kNhwc))) {}

  // Moving the last axis to the channels' place only renames the bytes. If a reader then wants ND, its TransData is the
  // copy that was saved here.
  void Plan(const RunningParam& param) const override {
    Rearrange::Plan(param);
    if (!is_nhwc_view_) return;
    param.output(0).format = kNhwc;
    param.View(0, 0);
  }

 private:
  static Loops LoopsOf(Node node, int32_t format) {
    const Strides strides = StridesOf(node.Input(0).dims(), node.Input(0).format());
    Strides source;
    for (const int64_t axis : PermutationOf(node)) source.push_back(strides[axis]);
    return Along(node.Output(0).dims(), format, source);
  }

  bool is_nhwc_view_;
};

class TranspositionForLengths final : public ViewCopy {
 public:
  TranspositionForLengths(Node node, const Settings& settings)
      : ViewCopy(node, settings), order_(View::OrderOf(PermutationOf(node))) {}

 private:
  View Source(const KernelContext& context) const override { return View(context.Input(0)).Permuted(order_); }

  View::Axes order_;
};

Status CheckTransData(Node node) {
  for (const char* name : {"src_format", "dst_format"}) {
    const int64_t format = node.IntAttr(name);
    const bool is_of_cache = IsCacheFormat(format) && format < CacheFormat(node.Input(0).dims().size());
    if (format == kNd || format == kNhwc || is_of_cache) continue;
    return Refuse(name, " is ", format, "; only ND and NHWC are implemented");
  }
  return CheckMovable(node);
}

std::unique_ptr<Operation> MakeTransData(Node node, const Settings& settings) {
  const Dims dims = node.Input(0).dims();
  const auto from = static_cast<int32_t>(node.IntAttr("src_format"));
  const auto to = static_cast<int32_t>(node.IntAttr("dst_format"));
  if (IsCacheFormat(from) || IsCacheFormat(to)) return Make<ViewCopy>(node, settings);
  return std::make_unique<Rearrange>(node, Rearrange::Along(dims, to, StridesOf(dims, from)), from, to, settings);
}

std::unique_ptr<Operation> MakeTransDataForLengths(Node node, const Settings& settings) {
  if (node.IntAttr("src_format") == kNhwc || node.IntAttr("dst_format") == kNhwc) {
    throw Error(Code::kUnsupported, "NHWC is converted only at one shape");
  }
  return Make<ViewCopy>(node, settings);
}

Status CheckPixelShuffle(Node node) {
  const std::string_view mode = node.StringAttr("mode", "DCR");
  if (mode != "DCR" && mode != "CRD") return Refuse("mode is '", mode, "'; only DCR and CRD are implemented");
  return CheckMovable(node);
}

// DepthToSpace and SpaceToDepth are the same loops, run in opposite directions.
std::unique_ptr<Operation> MakePixelShuffle(Node node, const Settings& settings) {
  const bool to_space = node.Is("DepthToSpace");
  const Dims deep = (to_space ? node.Input(0) : node.Output(0)).dims();
  const Dims wide = (to_space ? node.Output(0) : node.Input(0)).dims();
  const int64_t block = node.IntAttr("blocksize");
  if (deep.size() != 4 || wide.size() != 4 || block < 1 || block > INT32_MAX || deep[1] != wide[1] * block * block ||
      wide[2] != deep[2] * block || wide[3] != deep[3] * block) {
    Fail("blocks of ", block, " by ", block, " do not fit shape ", node.Input(0).dims());
  }
  const int32_t format = node.Input(0).format();
  const Strides d = StridesOf(deep, format);
  const Strides w = StridesOf(wide, format);
  const bool is_depth_innermost = node.StringAttr("mode", "DCR") == "DCR";
  const size_t depth = is_depth_innermost ? d[1] : d[1] * block * block;
  const size_t column = is_depth_innermost ? d[1] * wide[1] : d[1];
  Rearrange::Loops loops{{wide[0], d[0], w[0]},         {wide[1], depth, w[1]},        {deep[2], d[2], w[2] * block},
                         {block, column * block, w[2]}, {deep[3], d[3], w[3] * block}, {block, column, w[3]}};
  if (!to_space) {
    for (Rearrange::Loop& loop : loops) std::swap(loop.from, loop.to);
  }
  return std::make_unique<Rearrange>(node, std::move(loops), format, format, settings);
}

const Registration kTransposeRows([](Table& table) {
  table.Add({.type = "Transpose",
             .since = 1,
             .make = Make<Transposition>,
             .attributes = {"perm"},
             .check = CheckMovable,
             .checks_types = true,
             .make_for_lengths = Make<TranspositionForLengths>});
  table.Add({.type = MORTISE_TRANS_DATA,
             .since = 1,
             .make = MakeTransData,
             .attributes = {"dst_format", "src_format"},
             .check = CheckTransData,
             .checks_types = true,
             .domain = MORTISE_DOMAIN,
             .make_for_lengths = MakeTransDataForLengths,
             .reads_caches = true});
  for (const char* type : {"DepthToSpace", "SpaceToDepth"}) {
    table.Add({.type = type,
               .since = 1,
               .make = MakePixelShuffle,
               .attributes = {"blocksize", "mode"},
               .check = CheckPixelShuffle,
               .checks_types = true});
  }
});

}  // namespace

Shape PermutationOf(Node transpose) {
  const Value x = transpose.Input(0);
  Shape reversed(x.rank());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  if (!transpose.Attr("perm")) return reversed;
  Shape permutation = transpose.IntsAttr("perm").ToVector();
  if (!std::ranges::is_permutation(permutation, reversed)) {
    Fail("perm is ", Dims(permutation), "; the input has shape ", x.dims());
  }
  return permutation;
}

}  // namespace mortise::aicore
