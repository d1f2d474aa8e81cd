// RMSNormalization, ONNX Runtime's name for it, and its form that first adds a residual. Each row is read from memory
// once.
#include "int8/operands.hpp"
#include "layout.hpp"
#include "movement/operands.hpp"
#include "ops/ops.hpp"
#include "simd/rows.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

// The outputs before it are statistics.
constexpr size_t kResidualSumOutput = 3;

Status CheckWithoutStatistics(Node node) {
  return node.Output(1) || node.Output(2) ? Refuse("its statistics are wanted; only the norm is implemented") : Ok();
}

Status CheckRmsNorm(Node node) {
  if (Status status = CheckWithoutStatistics(node); !status.ok()) return status;
  return CheckLayerNorm(node);
}

class RmsNorm final : public Operation {
 public:
  RmsNorm(Node node, const Settings& settings)
      : length_(node.Input(1).size()),
        rows_(node.Input(0).size() / length_),
        epsilon_(node.FloatAttr("epsilon")),
        team_(settings.threads, rows_ * length_ * kElementWork) {
    ResolveAxis(node.IntAttr("axis"), node.Input(0).rank());
    ThrowIfFailed(CheckLayerNorm(node));
  }

  void Plan(const RunningParam& param) const override { param.InPlace(0, 0); }

  void Run(const KernelContext& context) const override {
    const float* x = InputData(context, 0);
    const float* scale = InputData(context, 1);
    float* y = OutputData(context);
    team_.ForRanges(context.pool(), rows_, [&](size_t begin, size_t end, size_t /*member*/) {
      for (size_t at = begin * length_; at < end * length_; at += length_)
        RmsNormOfRow(x + at, scale, epsilon_, y + at, length_);
    });
  }

 private:
  size_t length_;
  size_t rows_;
  float epsilon_;
  Team team_;
};

class SkipRmsNorm final : public Operation {
 public:
  SkipRmsNorm(Node node, const Settings& settings)
      : length_(node.Input(2).size()),
        epsilon_(node.FloatAttr("epsilon")),
        team_(settings.threads, node.Input(0).size() * kElementWork) {
    const Dims dims = node.Input(0).dims();
    const Dims skip = node.Input(1).dims();
    const Value bias = node.Input(3);
    if (dims.empty() || std::cmp_not_equal(dims.back(), length_) || (bias && bias.size() != length_) ||
        !BroadcastsTo(skip, dims))
      Fail("input ", dims, ", skip ", skip, " and gamma ", node.Input(2).dims(), " do not fit, or the bias does not");
    Strides strides = StridesOf(skip);
    skip_repeats_ = strides.empty() || strides.back() == 0;
    if (!strides.empty()) strides.pop_back();
    rows_ = Walk(dims.first(dims.size() - 1), kNd, {strides});
  }

  void Plan(const RunningParam& /*param*/) const override {}

  void Run(const KernelContext& context) const override {
    const float* x = InputData(context, 0);
    const float* skip = InputData(context, 1);
    const float* scale = InputData(context, 2);
    const float* bias = InputData(context, 3);
    float* y = OutputData(context);
    float* sums = context.HasOutput(kResidualSumOutput) ? OutputData(context, kResidualSumOutput) : y;
    team_.ForRanges(context.pool(), rows_.size(), [&](size_t begin, size_t end, size_t /*member*/) {
      for (size_t row = begin; row < end; ++row) {
        const size_t at = row * length_;
        if (bias != nullptr) Combine(Arithmetic::kAdd, {x + at}, {bias}, {}, sums + at, length_);
        Combine(Arithmetic::kAdd, {(bias != nullptr ? sums : x) + at}, {skip + rows_.At(row)[0], skip_repeats_}, {},
                sums + at, length_);
        RmsNormOfRow(sums + at, scale, epsilon_, y + at, length_);
      }
    });
  }

 private:
  size_t length_;
  float epsilon_;
  Team team_;
  Walk rows_;  // With the offset of each in the skip, which may be broadcast.
  bool skip_repeats_;
};

const Registration kRmsNormRows([](Table& table) {
  for (const auto& [type, since] : {std::pair("RMSNormalization", 23), std::pair("SimplifiedLayerNormalization", 1)}) {
    table.Add({.type = type,
               .since = since,
               .make = Make<RmsNorm>,
               .attributes = {"axis", "epsilon", "stash_type"},
               .check = CheckRmsNorm});
  }
  table.Add({.type = "SkipSimplifiedLayerNormalization",
             .since = 1,
             .make = Make<SkipRmsNorm>,
             .attributes = {"epsilon"},
             .check = CheckWithoutStatistics,
             .domain = kOrtDomain});
});

}  // namespace
}  // namespace mortise::aicore
