// BatchNormalization that follows no convolution. It works in the format that its input arrives in.
#include <algorithm>

#include "chain.hpp"
#include "ops/ops.hpp"

namespace mortise::aicore {
namespace {

const Pattern& BatchNormPattern() {
  static const Pattern pattern =
      Pattern("BatchNormalization").As("head").As("affine").Then(AffineNodes()).Then(Optional(ActivationNodes()));
  return pattern;
}

class BatchNorm final : public Operation {
 public:
  BatchNorm(const Chain& chain, const Settings& settings)
      : x_(chain.head.Input(0)),
        channels_(chain.head.Input(1).size()),
        input_count_(chain.node.input_count()),
        broadcast_(Arithmetic::kMulAdd, chain.activation, x_.dims(), x_.format(), StridesOf(x_.dims(), x_.format()),
                   ChannelStrides(), settings.threads),
        centring_(Arithmetic::kSub, Activation(), x_.dims(), x_.format(), StridesOf(x_.dims(), x_.format()),
                  ChannelStrides(), settings.threads) {}

  void Plan(const RunningParam& param) const override {
    param.input(0).format = param.output(0).format = x_.format();
    param.InPlace(0, 0);
    for (size_t i = 1; i < input_count_; ++i) param.input(i).unread = 1;
  }

  void Load(const std::vector<Value>& constants) override {
    scale_then_shift_ = constants.at(0).data<float>();
    if (constants.size() > 1) means_ = constants[1].data<float>();
  }

  void Run(const KernelContext& context) const override {
    const float* x = InputData(context, 0);
    float* y = OutputData(context);
    if (means_ != nullptr) centring_.Run(context.pool(), std::exchange(x, y), means_, y);
    broadcast_.Run(context.pool(), x, scale_then_shift_, y, scale_then_shift_ + channels_);
  }

 private:
  Strides ChannelStrides() const {
    if (!std::cmp_equal(x_.rank() > 1 ? x_.dim(1) : 1, channels_)) {
      Fail("the input has shape ", x_.dims(), "; the parameters are for ", channels_, " channels");
    }
    Strides strides(x_.rank());
    if (x_.rank() > 1) strides[1] = 1;
    return strides;
  }

  Value x_;
  size_t channels_;
  size_t input_count_;
  BinaryLoop broadcast_;
  BinaryLoop centring_;
  const float* scale_then_shift_ = nullptr;
  const float* means_ = nullptr;  // Null unless they are subtracted first.
};

Status CheckBatchNorm(Node node) {
  bool trains = node.IntAttr("training_mode", 0) != 0;
  for (size_t i = 1; i < node.output_count(); ++i) trains = trains || node.Output(i);
  if (trains) return Refuse("it is in training mode; only inference is implemented");
  if (node.IntAttr("spatial", 1) != 1) return Refuse("spatial is ", node.IntAttr("spatial"), "; only 1 is implemented");
  for (size_t i = 1; i <= 4; ++i) {
    const Value parameter = node.Input(i);
    if (!parameter.is_constant())
      return Refuse("input ", i, " is computed at run time; only constants are implemented");
    if (parameter.rank() != 1 || parameter.dims() != node.Input(1).dims()) {
      return Refuse("input ", i, " has shape ", parameter.dims(), "; wanted one value for each channel");
    }
  }
  return Ok();
}

void CompileBatchNorm(Node node, const Settings& /*settings*/, const Writer& writer) {
  const Chain chain(node, BatchNormPattern());
  const size_t channels = chain.head.Input(1).size();
  const bool is_centred = NeedsCentring(chain.head);
  writer.RequestConstant(ChannelAffineKey(chain.affine), 2 * channels * sizeof(float), [&](void* memory) {
    const ChannelAffine affine(chain.affine, channels, is_centred);
    std::ranges::copy(affine.shift, std::ranges::copy(affine.scale, static_cast<float*>(memory)).out);
  });
  if (!is_centred) return;
  const Value means = chain.head.Input(3);
  writer.RequestConstant(StrCat("means ", means.id()), means.byte_size(), [&](void* memory) {
    std::ranges::copy(means.elements<float>(), static_cast<float*>(memory));
  });
}

std::unique_ptr<Operation> MakeBatchNorm(Node node, const Settings& settings) {
  return std::make_unique<BatchNorm>(Chain(node, BatchNormPattern()), settings);
}

const Registration kBatchNormRows([](Table& table) {
  table.Add({.type = "BatchNormalization",
             .since = 7,
             .make = MakeBatchNorm,
             .attributes = {"epsilon", "momentum", "spatial", "training_mode"},
             .check = CheckBatchNorm,
             .compile = CompileBatchNorm});
  table.AddGroup(
      {.type = "FusedBatchNorm", .make = MakeBatchNorm, .compile = CompileBatchNorm, .matcher = BatchNormPattern()});
});

}  // namespace
}  // namespace mortise::aicore
