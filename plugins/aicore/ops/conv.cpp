// Conv: chooses an algorithm, and gives it its operands.
#include <algorithm>

#include "conv/method.hpp"
#include "conv/padding.hpp"
#include "conv/weights.hpp"
#include "ops/ops.hpp"
#include "ops/window.hpp"

namespace mortise::aicore {
namespace {

const Pattern& ConvPattern() {
  static const Pattern pattern = ConvNodes().Then(ConvEnding());
  return pattern;
}

// Weights that are packed at each launch stay float32.
Settings SettingsForConv(Node conv, Settings settings) {
  if (!HasFixedWeights(conv)) settings.encoding = Encoding::kFloat32;
  return settings;
}

class Conv final : public Operation {
 public:
  Conv(Chain chain, const Settings& settings)
      : chain_(std::move(chain)),
        weights_(chain_.Operand(1)),
        fixed_weights_(HasFixedWeights(chain_.head)),
        filters_(FiltersOf(chain_.head)),
        method_(MethodOf(chain_.node, chain_.head)),
        algorithm_(ChooseAlgorithm(method_, ShapeOf(chain_), SettingsForConv(chain_.head, settings))),
        layout_(algorithm_->layout()),
        packing_size_(fixed_weights_ ? 0 : RoundUp(layout_.size + filters_.outputs, kCacheLineFloats)),
        scratch_size_(packing_size_ + algorithm_->scratch_size()),
        epilogue_(chain_, kNhwc, settings.threads) {}

  void Plan(const RunningParam& param) const override {
    param.input(0).format = kNhwc;
    epilogue_.Plan(param, scratch_size_, algorithm_->may_overwrite_addend());
    ReportEncoding(param, algorithm_->encoding());
    if (!fixed_weights_) return;
    if (PacksPerShape(method_)) RequestWeights(chain_, layout_, param);
    if (algorithm_->reads_original_weights()) RequestGains(chain_, param);
    for (size_t i = 1; i < chain_.node.input_count(); ++i) {
      const Value input = chain_.node.Input(i);
      const bool is_read = i == chain_.residual || (i == weights_ && algorithm_->reads_original_weights());
      if (input && !is_read) param.input(i).unread = 1;
    }
  }

  void Load(const std::vector<Value>& constants) override {
    algorithm_->Load();
    if (!fixed_weights_) return;
    bias_ = constants.at(0).data<float>();
    packed_ = constants.at(1).data<float>();
    needs_padded_taps_ = algorithm_->NeedsPaddedTaps(packed_);
    // The tasks that release 1.0 saved have none.
    if (constants.size() > 2) gains_ = constants[2].data<float>();
  }

  void Run(const KernelContext& context) const override {
    auto* workspace = context.workspace_data<float>();
    ConvOperands operands{InputData(context, 0), packed_, bias_, nullptr, nullptr, gains_, workspace + packing_size_};
    if (!fixed_weights_) {
      layout_.pack(InputData(context, 1), workspace);
      float* zeros = workspace + layout_.size;
      std::fill_n(zeros, filters_.outputs, 0.0F);
      operands.packed = workspace;
      operands.bias = context.Input(2) ? InputData(context, 2) : zeros;
    } else if (algorithm_->reads_original_weights()) {
      operands.weights = InputData(context, weights_);
      operands.scale = bias_ + filters_.outputs;
    }
    operands.needs_padded_taps = fixed_weights_ ? needs_padded_taps_ : algorithm_->NeedsPaddedTaps(operands.packed);
    epilogue_.Run(context, scratch_size_, [&](const Destination& to) {
      operands.to = to;
      algorithm_->Run(context.pool(), operands);
    });
  }

 private:
  Chain chain_;
  size_t weights_;
  bool fixed_weights_;
  FilterShape filters_;
  ConvMethod method_;
  std::unique_ptr<ConvAlgorithm> algorithm_;
  WeightLayout layout_;
  size_t packing_size_;
  size_t scratch_size_;
  Epilogue epilogue_;
  const float* bias_ = nullptr;
  const float* packed_ = nullptr;
  const float* gains_ = nullptr;
  bool needs_padded_taps_ = false;
};

Status CheckConv(Node node) {
  const Value weights = node.Input(1);
  if (weights.rank() < 0) return Refuse("the rank of the weights is unknown");
  if (Status status = CheckWindow(node, weights.rank() - 2); !status.ok()) return status;
  if (!weights.has_static_shape()) return Ok();
  const int64_t groups = node.IntAttr("group");
  if (groups < 1 || weights.dim(0) % groups != 0) {
    return Refuse("group is ", groups, "; wanted a divisor of the ", weights.dim(0), " output channels");
  }
  if (const Dims kernel = node.IntsAttr("kernel_shape"); !kernel.empty() && kernel != weights.dims().subspan(2)) {
    return Refuse("kernel_shape is ", kernel, "; the weights have shape ", weights.dims());
  }
  if (const Value bias = node.Input(2); bias && bias.has_static_shape() && bias.dims() != weights.dims().first(1)) {
    return Refuse("the bias has shape ", bias.dims(), "; wanted ", weights.dims().first(1));
  }
  return Ok();
}

void CompileConv(Node node, const Settings& settings, const Writer& writer) {
  CompileConvolutions({ConvChainOf(node)}, settings, writer);
}

const Registration kConvRows([](Table& table) {
  table.Add({.type = "Conv",
             .since = 1,
             .make = MakeConv,
             .attributes = {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"},
             .check = CheckConv,
             .compile = CompileConv});
  table.AddGroup({.type = "FusedConv", .make = MakeConv, .compile = CompileConv, .matcher = ConvPattern()});
});

}  // namespace

Pattern ConvNodes(const std::string& stage) {
  const Pattern conv = Pattern("Conv").As(stage + "head").OnlyWhen([stage](Node node, const Match& match) {
    const Node pad = match[stage + "pad"];
    return HasFixedWeights(node) && (!pad || FoldsIntoWindow(pad, node));
  });
  return Optional(Pattern("Pad").As(stage + "pad")).Then(conv).Then(AffineNodes(stage));
}

Pattern ConvEnding() {
  // NHWC orders the axes of another rank differently.
  const auto has_full_rank = [](Node add, const Match& match) {
    return match.OtherInput(add).rank() == match["head"].Input(1).rank();
  };
  return Optional(ResidualAdd().OnlyWhen(has_full_rank)).Then(Optional(ActivationNodes()));
}

Chain ConvChainOf(Node node) { return {node, ConvPattern()}; }

void CompileConvolutions(const std::vector<Chain>& chains, const Settings& settings, const Writer& writer) {
  // The convolutions of a group may share their weights.
  std::vector<size_t> packed;
  for (const Chain& chain : chains) {
    if (!HasFixedWeights(chain.head)) continue;
    RequestBias(chain, writer);
    // The stages of a pipeline must be banded algorithms.
    const ConvMethod method = chains.size() > 1 ? ConvMethod::kPlain : ChooseMethod(chain.head, settings);
    if (chains.size() == 1) RecordMethod(method, writer);
    if (PacksPerShape(method)) continue;
    RequestWeights(chain,
                   method == ConvMethod::kNarrowGroups ? NarrowGroupsLayout(FiltersOf(chain.head))
                                                       : FixedLayout(chain.head, settings.encoding),
                   writer);
    if (method == ConvMethod::kWinograd1d) RequestGains(chain, writer);
    packed.push_back(chain.Operand(1));
  }
  for (const size_t input : packed) writer.ReleaseInput(input);
}

std::unique_ptr<Operation> MakeConv(Node node, const Settings& settings) {
  Chain chain = ConvChainOf(node);
  ThrowIfFailed(CheckConv(chain.head));  // Now that every shape is known.
  return std::make_unique<Conv>(std::move(chain), settings);
}

}  // namespace mortise::aicore
