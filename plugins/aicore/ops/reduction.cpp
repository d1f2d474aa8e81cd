// Operators over a run of neighbouring axes: Softmax, LayerNormalization and means.
#include <algorithm>
#include <numeric>

#include "layout.hpp"
#include "mortise/pattern.hpp"
#include "ops/ops.hpp"
#include "reduction/reduce.hpp"
#include "simd/rows.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

size_t AxisOf(Value x, int64_t axis) {
  if (axis < -x.rank() || axis >= x.rank()) Fail("axis is ", axis, "; the input has shape ", x.dims());
  return axis < 0 ? axis + x.rank() : axis;
}

// A tensor as [outer, length, inner], where `length` spans the axes from `begin` to `end`.
struct Slabs {
  Slabs(Dims dims, size_t begin, size_t end, const Settings& settings)
      : outer(ElementCount(dims.first(begin))),
        length(ElementCount(dims.first(end).subspan(begin))),
        inner(ElementCount(dims.subspan(end))),
        team(settings.threads, ElementCount(dims) * kElementWork) {}

  // Calls body(slab, first column, columns) for blocks that cover the outer and inner axes. They are as wide as the
  // threads allow, so that memory is read in order.
  template <class Body>
  void ForEachBlock(ThreadPool pool, const Body& body) const {
    const size_t width = RoundUp(DivideUp(inner, DivideUp(team.size(), outer)), kCacheLineFloats);
    const size_t blocks = DivideUp(inner, width);
    team.ForRanges(pool, outer * blocks, [&](size_t begin, size_t end, size_t /*member*/) {
      for (size_t block = begin; block < end; ++block) {
        const size_t column = block % blocks * width;
        body(block / blocks, column, std::min(width, inner - column));
      }
    });
  }

  size_t outer;
  size_t length;
  size_t inner;
  Team team;
};

// An NHWC tensor as it is stored: [batch, pixels, channels].
Shape StoredDims(Value x) { return {x.dim(0), static_cast<int64_t>(ElementCount(x.dims().subspan(2))), x.dim(1)}; }

class Softmax final : public Operation {
 public:
  Softmax(const Slabs& slabs, int32_t format) : slabs_(slabs), format_(format) {}

  void Plan(const RunningParam& param) const override {
    param.input(0).format = param.output(0).format = format_;
    param.InPlace(0, 0);
  }

  void Run(const KernelContext& context) const override {
    const float* x = InputData(context, 0);
    float* y = OutputData(context);
    const size_t length = slabs_.length;
    if (slabs_.inner == 1) {
      return slabs_.team.ForRanges(context.pool(), slabs_.outer, [&](size_t begin, size_t end, size_t /*member*/) {
        SoftmaxOfRows(x + begin * length, y + begin * length, end - begin, length, length);
      });
    }
    slabs_.ForEachBlock(context.pool(), [&](size_t slab, size_t column, size_t columns) {
      const size_t offset = slab * length * slabs_.inner + column;
      SoftmaxOfColumns(x + offset, y + offset, length, columns, slabs_.inner);
    });
  }

 private:
  Slabs slabs_;
  int32_t format_;
};

class LayerNorm final : public Operation {
 public:
  // `norm` is `node`, or a member of it.
  LayerNorm(Node node, Node norm, const Slabs& slabs, int32_t format)
      : slabs_(slabs),
        format_(format),
        scale_(OperandPosition(node, norm, 1)),
        bias_(OperandPosition(node, norm, 2)),
        epsilon_(norm.FloatAttr("epsilon")) {}

  void Plan(const RunningParam& param) const override {
    param.input(0).format = param.output(0).format = format_;
    param.InPlace(0, 0);
  }

  void Run(const KernelContext& context) const override {
    static constexpr float kZero = 0;
    const float* x = InputData(context, 0);
    const float* scale = InputData(context, scale_);
    const Row bias = bias_ != kNoInput ? Row{InputData(context, bias_)} : Row{&kZero, true};
    float* y = OutputData(context);
    float* means = context.HasOutput(1) ? OutputData(context, 1) : nullptr;
    float* inverse_deviations = context.HasOutput(2) ? OutputData(context, 2) : nullptr;
    const size_t length = slabs_.length;
    slabs_.ForEachBlock(context.pool(), [&](size_t row, size_t /*column*/, size_t /*columns*/) {
      const Moments moments = LayerNormOfRow(x + row * length, scale, bias, epsilon_, y + row * length, length);
      if (means != nullptr) means[row] = moments.mean;
      if (inverse_deviations != nullptr) inverse_deviations[row] = moments.inverse_deviation;
    });
  }

 private:
  Slabs slabs_;
  int32_t format_;
  size_t scale_;
  size_t bias_;
  float epsilon_;
};

class Mean final : public Operation {
 public:
  Mean(const Slabs& slabs, int32_t format) : slabs_(slabs), format_(format) {}

  void Plan(const RunningParam& param) const override { param.input(0).format = format_; }

  void Run(const KernelContext& context) const override {
    const float* x = InputData(context, 0);
    float* y = OutputData(context);
    slabs_.ForEachBlock(context.pool(), [&](size_t slab, size_t column, size_t columns) {
      const float* from = x + slab * slabs_.length * slabs_.inner + column;
      if (slabs_.inner == 1) {
        y[slab] = MeanOfRow(from, slabs_.length);
      } else {
        MeanOfColumns(from, y + slab * slabs_.inner + column, slabs_.length, columns, slabs_.inner);
      }
    });
  }

 private:
  Slabs slabs_;
  int32_t format_;
};

// Before version 13, the input is a matrix whose rows start at `axis`.
std::unique_ptr<Operation> MakeSoftmax(Node node, const Settings& settings) {
  const Value x = node.Input(0);
  const size_t axis = AxisOf(x, node.IntAttr("axis"));
  const size_t end = node.version() < 13 ? x.rank() : axis + 1;
  if (x.format() == kNhwc && axis == 1 && end == 2)
    return std::make_unique<Softmax>(Slabs(StoredDims(x), 2, 3, settings), kNhwc);
  return std::make_unique<Softmax>(Slabs(x.dims(), axis, end, settings), kNd);
}

std::unique_ptr<Operation> MakeLayerNorm(Node node, const Settings& settings) {
  const Value x = node.Input(0);
  const size_t axis = AxisOf(x, node.IntAttr("axis"));
  ThrowIfFailed(CheckLayerNorm(node));
  return std::make_unique<LayerNorm>(node, node, Slabs(x.dims(), axis, x.rank(), settings), kNd);
}

// The permutation that puts the channels last.
Shape ChannelsLast(size_t rank) {
  const std::vector<size_t> order = StorageOrder(rank, kNhwc);
  return {order.begin(), order.end()};
}

bool MovesChannelsLast(Node transpose, const Match& /*match*/) {
  const Dims permutation = transpose.IntsAttr("perm");
  return permutation.size() > 2 && permutation == Dims(ChannelsLast(permutation.size()));
}

bool NormalisesLastAxis(Node norm, const Match& match) {
  const int64_t axis = norm.IntAttr("axis");
  return axis == -1 || axis + 1 == std::ssize(match.nodes()[0].IntsAttr("perm"));
}

bool MovesChannelsBack(Node transpose, const Match& match) {
  const Dims there = match.nodes()[0].IntsAttr("perm");
  Shape back(there.size());
  for (size_t axis = 0; axis < there.size(); ++axis) back[there[axis]] = static_cast<int64_t>(axis);
  return transpose.IntsAttr("perm") == Dims(back);
}

// A layer norm over the channels of an image. In NHWC, its Transposes move nothing.
Pattern ChannelLayerNormPattern() {
  return Pattern("Transpose")
      .If(MovesChannelsLast)
      .Then(Pattern("LayerNormalization").As("norm").If(NormalisesLastAxis))
      .Then(Pattern("Transpose").If(MovesChannelsBack));
}

std::unique_ptr<Operation> MakeChannelLayerNorm(Node node, const Settings& settings) {
  const Node norm = ChannelLayerNormPattern().Read(node)["norm"];
  ThrowIfFailed(CheckLayerNorm(norm));
  return std::make_unique<LayerNorm>(node, norm, Slabs(StoredDims(node.Input(0)), 2, 3, settings), kNhwc);
}

// Over neighbouring axes, a mean has a faster kernel than the other reductions.
std::unique_ptr<Operation> MakeMean(Node node, const Settings& settings) {
  const Value x = node.Input(0);
  const bool is_nhwc = x.format() == kNhwc && x.rank() > 2;
  Shape dims = x.dims().ToVector();
  Shape kept = KeptDims(node);
  if (is_nhwc && !IsSameInBothFormats(kept)) return MakeReduce(node, settings);
  for (Shape* shape : {&dims, &kept}) {
    if (is_nhwc) std::rotate(shape->begin() + 1, shape->begin() + 2, shape->end());
  }
  size_t begin = 0;
  size_t end = dims.size();
  while (begin < end && kept[begin] == dims[begin]) ++begin;
  while (begin < end && kept[end - 1] == dims[end - 1]) --end;
  if (ElementCount(Dims(kept).first(end).subspan(begin)) != 1) return MakeReduce(node, settings);
  return std::make_unique<Mean>(Slabs(dims, begin, end, settings), x.format());
}

const Registration kReductionRows([](Table& table) {
  table.Add({.type = "GlobalAveragePool", .since = 1, .make = MakeMean});
  table.Add({.type = "LayerNormalization",
             .since = 17,
             .make = MakeLayerNorm,
             .attributes = {"axis", "epsilon", "stash_type"},
             .check = CheckLayerNorm});
  table.Add({.type = "ReduceMean",
             .since = 1,
             .make = MakeMean,
             .attributes = {"axes", "keepdims", "noop_with_empty_axes"},
             .check = CheckReduce,
             .checks_types = true});
  table.Add({.type = "Softmax", .since = 1, .make = MakeSoftmax, .attributes = {"axis"}});
  table.AddGroup({.type = "ChannelLayerNorm",
                  .make = MakeChannelLayerNorm,
                  .matcher = ChannelLayerNormPattern(),
                  .turn = Turn::kWholeOperator});
});

}  // namespace

Status CheckLayerNorm(Node node) {
  if (node.IntAttr("stash_type") != 1)
    return Refuse("stash_type is ", node.IntAttr("stash_type"), "; only 1 is implemented");
  const Value x = node.Input(0);
  const int64_t axis = node.IntAttr("axis");
  if (axis >= 0 && x.rank() < 0) return Refuse("the input's rank is unknown; only a negative axis is then implemented");
  const int64_t axes = axis < 0 ? -axis : x.rank() - axis;
  for (const size_t input : {1, 2}) {
    const Value parameter = node.Input(input);
    if (!parameter) continue;
    bool fits = parameter.has_static_shape() && parameter.rank() == axes;
    for (int64_t i = -axes; fits && i < 0; ++i) {
      const int64_t wanted = x.rank() >= -i ? x.dim(i) : MORTISE_UNKNOWN;
      fits = wanted == MORTISE_UNKNOWN ? parameter.dim(i) != 1 : parameter.dim(i) == wanted;
    }
    if (!fits) {
      return Refuse("input ", input, " has shape ", parameter.dims(),
                    "; only that of the normalised axes is implemented");
    }
  }
  return Ok();
}

}  // namespace mortise::aicore
