// Operators over a run of neighbouring axes: Softmax, LayerNormalization and means.
#include <algorithm>
#include <numeric>

#include "layout.hpp"
#include "ops/ops.hpp"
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

class Softmax final : public Operation {
 public:
  explicit Softmax(const Slabs& slabs) : slabs_(slabs) {}

  void Plan(const RunningParam& param) const override { param.InPlace(0, 0); }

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
};

class LayerNorm final : public Operation {
 public:
  LayerNorm(const Slabs& slabs, float epsilon) : slabs_(slabs), epsilon_(epsilon) {}

  void Plan(const RunningParam& param) const override { param.InPlace(0, 0); }

  void Run(const KernelContext& context) const override {
    static constexpr float kZero = 0;
    const float* x = InputData(context, 0);
    const float* scale = InputData(context, 1);
    const Row bias = context.Input(2) ? Row{InputData(context, 2)} : Row{&kZero, true};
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

// The axes of a ReduceMean, sorted, and counted from the front if the rank is known.
Shape ListedAxes(Node node) {
  const Value x = node.Input(0);
  Shape axes = (node.Input(1) ? node.Input(1).elements<int64_t>() : node.IntsAttr("axes")).ToVector();
  for (int64_t& axis : axes) axis += axis < 0 ? std::max(x.rank(), 0) : 0;
  std::ranges::sort(axes);
  return axes;
}

// Before version 13, the input is a matrix whose rows start at `axis`.
std::unique_ptr<Operation> MakeSoftmax(Node node, const Settings& settings) {
  const Value x = node.Input(0);
  const size_t axis = AxisOf(x, node.IntAttr("axis"));
  return std::make_unique<Softmax>(Slabs(x.dims(), axis, node.version() < 13 ? x.rank() : axis + 1, settings));
}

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

std::unique_ptr<Operation> MakeLayerNorm(Node node, const Settings& settings) {
  const Value x = node.Input(0);
  const size_t axis = AxisOf(x, node.IntAttr("axis"));
  ThrowIfFailed(CheckLayerNorm(node));
  return std::make_unique<LayerNorm>(Slabs(x.dims(), axis, x.rank(), settings), node.FloatAttr("epsilon"));
}

Status CheckMean(Node node) {
  if (node.Input(0).type() != DataType::kFloat32) return CheckFloat32(node);
  if (node.Input(1) && !node.Input(1).is_constant()) {
    return Refuse("the axes are computed at run time; only constants are implemented");
  }
  // MakeMean reads the axes again when the task is loaded, and by then only small constants have data.
  if (const Value listed = node.Input(1); listed && listed.byte_size() > kLargestSavedConstant) {
    return Refuse("it lists ", listed.size(), " axes; at most ", kLargestSavedConstant / sizeof(int64_t),
                  " are implemented");
  }
  const Shape axes = ListedAxes(node);
  const auto has_gap = [](int64_t axis, int64_t next) { return next != axis + 1 || next == 0; };
  if (std::ranges::adjacent_find(axes, has_gap) == axes.end()) return Ok();
  return Refuse("the axes are ", Dims(axes), "; only neighbouring ones are implemented");
}

std::unique_ptr<Operation> MakeMean(Node node, const Settings& settings) {
  const Value x = node.Input(0);
  const size_t rank = x.rank();
  size_t begin = 0;
  size_t end = node.IntAttr("noop_with_empty_axes", 0) != 0 ? 0 : rank;
  if (node.Is("GlobalAveragePool")) {
    begin = std::min<size_t>(2, rank);
  } else if (const Shape axes = ListedAxes(node); !axes.empty()) {
    begin = AxisOf(x, axes.front());
    end = AxisOf(x, axes.back()) + 1;
  }
  if (x.format() != kNhwc || begin != 2 || end != rank) {
    return std::make_unique<Mean>(Slabs(x.dims(), begin, end, settings), kNd);
  }
  const Shape stored{x.dim(0), static_cast<int64_t>(ElementCount(x.dims().subspan(2))), x.dim(1)};
  return std::make_unique<Mean>(Slabs(stored, 1, 2, settings), kNhwc);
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
             .check = CheckMean,
             .checks_types = true});
  table.Add({.type = "Softmax", .since = 1, .make = MakeSoftmax, .attributes = {"axis"}});
});

}  // namespace
}  // namespace mortise::aicore
