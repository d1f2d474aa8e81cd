// A depthwise convolution with the convolution before it, the pointwise one after it, or both.
#include "conv/pipeline.hpp"
#include "conv/weights.hpp"
#include "ops/ops.hpp"

namespace mortise::aicore {
namespace {

// The last stage has no name, so its parts are named as in any other chain.
constexpr const char* kExpansion = "expansion ";
constexpr const char* kDepthwise = "depthwise ";

bool IsDepthwiseConv(Node conv) { return FiltersOf(conv).is_depthwise(); }
bool IsPointwiseConv(Node conv) { return !IsDepthwiseConv(conv) && FiltersOf(conv).taps == 1; }
bool IsExpandingConv(Node conv) { return !IsDepthwiseConv(conv) && !MaySuitWinograd(conv); }

Pattern SeparableStage(const std::string& stage, bool (*suits)(Node conv)) {
  const auto has_its_place = [head = stage + "head", suits](Node /*last*/, const Match& match) {
    return match[head].Input(1).rank() == 4 && suits(match[head]);
  };
  return ConvNodes(stage).If(has_its_place).Then(stage.empty() ? ConvEnding() : Optional(ActivationNodes(stage)));
}

const Pattern& SeparablePattern() {
  static const Pattern pattern = [] {
    const Pattern pair = SeparableStage(kDepthwise, IsDepthwiseConv).Then(SeparableStage("", IsPointwiseConv));
    return SeparableStage(kExpansion, IsExpandingConv).Then(pair.Or(SeparableStage("", IsDepthwiseConv))).Or(pair);
  }();
  return pattern;
}

std::vector<Chain> StagesOf(Node node) {
  const Match match = SeparablePattern().Read(node);
  std::vector<Chain> chains;
  for (const std::string stage : {kExpansion, kDepthwise, ""}) {
    if (match[stage + "head"]) chains.emplace_back(node, match, stage);
  }
  return chains;
}

std::vector<ConvShape> ShapesOf(const std::vector<Chain>& chains) {
  std::vector<ConvShape> shapes;
  shapes.reserve(chains.size());
  for (const Chain& chain : chains) shapes.push_back(ShapeOf(chain));
  return shapes;
}

class SeparableConv final : public Operation {
 public:
  SeparableConv(const std::vector<Chain>& chains, const Settings& settings)
      : last_(chains.back()),
        encoding_(settings.encoding),
        pipeline_(ShapesOf(chains), encoding_, settings.threads),
        epilogue_(last_, kNhwc, settings.threads),
        stages_(chains.size()) {
    for (size_t i = 0; i < stages_; ++i) operands_[i].to.activation = chains[i].activation;
  }

  void Plan(const RunningParam& param) const override {
    param.input(0).format = kNhwc;
    epilogue_.Plan(param, pipeline_.scratch_size(), false);
    ReportEncoding(param, encoding_);
    for (size_t i = 1; i < last_.node.input_count(); ++i) param.input(i).unread = i != last_.residual;
  }

  void Load(const std::vector<Value>& constants) override {
    for (size_t i = 0; i < stages_; ++i) {
      operands_[i].bias = constants.at(2 * i).data<float>();
      operands_[i].packed = constants.at(2 * i + 1).data<float>();
      operands_[i].needs_padded_taps = pipeline_.algorithm(i).NeedsPaddedTaps(operands_[i].packed);
    }
  }

  void Run(const KernelContext& context) const override {
    Pipeline::Operands operands = operands_;
    operands[0].x = InputData(context, 0);
    epilogue_.Run(context, pipeline_.scratch_size(), [&](const Destination& to) {
      operands[stages_ - 1].to = to;
      pipeline_.Run(context.pool(), operands, context.workspace_data<float>());
    });
  }

 private:
  Chain last_;
  Encoding encoding_;
  Pipeline pipeline_;
  Epilogue epilogue_;
  size_t stages_;
  Pipeline::Operands operands_{};
};

std::unique_ptr<Operation> MakeSeparableConv(Node node, const Settings& settings) {
  return std::make_unique<SeparableConv>(StagesOf(node), settings);
}

void CompileSeparableConv(Node node, const Settings& settings, const Writer& writer) {
  CompileConvolutions(StagesOf(node), settings, writer);
}

const Registration kSeparableRows([](Table& table) {
  table.AddGroup({.type = "SeparableConv",
                  .make = MakeSeparableConv,
                  .compile = CompileSeparableConv,
                  .matcher = SeparablePattern()});
});

}  // namespace
}  // namespace mortise::aicore
