#include "reduction/reduce.hpp"

#include <algorithm>
#include <cmath>

#include "reduction/reducer.hpp"

namespace mortise::aicore {
namespace {

struct Reduction {
  const char* type;
  Fold fold;
  double (*finish)(const Tally& tally, double count);
};

double TotalOf(const Tally& tally, double /*count*/) { return tally.total; }
double ExtremeOf(const Tally& tally, double /*count*/) { return std::isnan(tally.extra) ? tally.extra : tally.total; }
double AverageOf(const Tally& tally, double count) { return tally.total / count; }

constexpr Reduction kReductions[] = {
    {"GlobalAveragePool", Fold::kSum, AverageOf},
    {"GlobalMaxPool", Fold::kMax, ExtremeOf},
    {"ReduceL1", Fold::kMagnitudes, TotalOf},
    {"ReduceL2", Fold::kSquares, [](const Tally& tally, double /*count*/) { return std::sqrt(tally.total); }},
    {"ReduceLogSum", Fold::kSum, [](const Tally& tally, double /*count*/) { return std::log(tally.total); }},
    {"ReduceMax", Fold::kMax, ExtremeOf},
    {"ReduceMean", Fold::kSum, AverageOf},
    {"ReduceMin", Fold::kMin, ExtremeOf},
    {"ReduceSum", Fold::kSum, TotalOf},
    {"ReduceSumSquare", Fold::kSquares, TotalOf},
};

class Reduce final : public Operation {
 public:
  Reduce(Node node, const Settings& settings)
      : reduction_(*std::ranges::find(kReductions, node.op_type(), &Reduction::type)),
        from_(node.Input(0).format()),
        to_(node.Output(0).rank() == node.Input(0).rank() ? from_ : kNd),
        reducer_(reduction_.fold, node.Input(0).dims(), from_, KeptDims(node), to_, settings.threads) {}

  void Plan(const RunningParam& param) const override {
    param.input(0).format = from_;
    param.output(0).format = to_;
  }

  void Run(const KernelContext& context) const override {
    float* y = OutputData(context);
    const double count = reducer_.count();
    reducer_.Run(context.pool(), InputData(context, 0),
                 [&](size_t at, const Tally& tally) { y[at] = static_cast<float>(reduction_.finish(tally, count)); });
  }

 private:
  Reduction reduction_;
  int32_t from_;
  int32_t to_;
  Reducer reducer_;
};

// The means have kernels and rows of their own, in ops/reduction.cpp.
const Registration kReduceRows([](Table& table) {
  table.Add({.type = "GlobalMaxPool", .since = 1, .make = MakeReduce});
  for (const char* type :
       {"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceMax", "ReduceMin", "ReduceSum", "ReduceSumSquare"}) {
    table.Add({.type = type,
               .since = 1,
               .make = MakeReduce,
               .attributes = {"axes", "keepdims", "noop_with_empty_axes"},
               .check = CheckReduce,
               .checks_types = true});
  }
});

}  // namespace

Status CheckReduce(Node node) {
  if (node.Input(0).type() != DataType::kFloat32) return CheckFloat32(node);
  const Value listed = node.Input(1);
  if (listed && !listed.is_constant())
    return Refuse("the axes are computed at run time; only constants are implemented");
  // The axes are read again when the task is loaded, and by then only small constants have data.
  if (listed && listed.byte_size() > kLargestSavedConstant) {
    return Refuse("it lists ", listed.size(), " axes; at most ", kLargestSavedConstant / sizeof(int64_t),
                  " are implemented");
  }
  return Ok();
}

std::unique_ptr<Operation> MakeReduce(Node node, const Settings& settings) {
  return std::make_unique<Reduce>(node, settings);
}

Shape ListedAxes(Node reduce) {
  Shape axes = (reduce.Input(1) ? reduce.Input(1).elements<int64_t>() : reduce.IntsAttr("axes")).ToVector();
  for (int64_t& axis : axes) axis += axis < 0 ? std::max(reduce.Input(0).rank(), 0) : 0;
  std::ranges::sort(axes);
  return axes;
}

Shape KeptDims(Node reduce) {
  const Value x = reduce.Input(0);
  Shape kept = x.dims().ToVector();
  const Shape axes = ListedAxes(reduce);
  for (const int64_t axis : axes) {
    if (axis < 0 || axis >= x.rank()) Fail("an axis is out of range; the input has shape ", x.dims());
    kept[axis] = 1;
  }
  if (axes.empty() && reduce.IntAttr("noop_with_empty_axes", 0) == 0) {
    const int first = reduce.op_type().starts_with("Global") ? std::min(x.rank(), 2) : 0;
    std::fill(kept.begin() + first, kept.end(), 1);
  }
  if (ElementCount(kept) != reduce.Output(0).size()) {
    Fail("the output has shape ", reduce.Output(0).dims(), "; the axes leave ", Dims(kept));
  }
  return kept;
}

}  // namespace mortise::aicore
