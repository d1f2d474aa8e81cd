// ConvTranspose, alone or with the affine nodes and the activation after it.
#include <vector>

#include "conv/transposed.hpp"
#include "layout.hpp"
#include "ops/window.hpp"
#include "table.hpp"

namespace mortise::aicore {
namespace {

FilterShape TransposedFiltersOf(Node conv) {
  const Dims dims = conv.Input(1).dims();
  const auto groups = static_cast<size_t>(conv.IntAttr("group"));
  return {groups, groups * dims[1], dims[0] / groups, ElementCount(dims.subspan(2))};
}

ConvShape TransposedShapeOf(Node conv) {
  const FilterShape filters = TransposedFiltersOf(conv);
  const Value x = conv.Input(0);
  if (!std::cmp_equal(x.dim(1), filters.inputs())) {
    Fail("the input has shape ", x.dims(), "; the weights are for ", filters.inputs(), " channels");
  }
  return {filters, WindowOf(conv)};
}

// It is needed before the image's shape is known.
size_t GemmTapsOf(Node conv) {
  const Value weights = conv.Input(1);
  const auto along_height = [&](const char* name) {
    const Dims values = conv.IntsAttr(name);
    return values.size() < 2 ? 1 : values[values.size() - 2];
  };
  const WindowAxis width{.kernel = weights.dim(-1)};
  const WindowAxis height{.kernel = weights.rank() > 3 ? weights.dim(-2) : 1,
                          .stride = along_height("strides"),
                          .dilation = along_height("dilations")};
  return KernelRowsAtOnce(TransposedFiltersOf(conv), height, width) * width.kernel;
}

const Pattern& ConvTransposePattern() {
  static const Pattern pattern =
      Pattern("ConvTranspose").As("head").Then(AffineNodes()).Then(Optional(ActivationNodes()));
  return pattern;
}

class ConvTranspose final : public Operation {
 public:
  ConvTranspose(Node node, const Settings& settings) : ConvTranspose(Chain(node, ConvTransposePattern()), settings) {}

  void Plan(const RunningParam& param) const override {
    for (size_t i = 0; i < inputs_; ++i) param.input(i).unread = i != x_;
    param.input(x_).format = param.output(0).format = kNhwc;
    param.SetWorkspace(algorithm_.scratch_size() * sizeof(float));
  }

  void Load(const std::vector<Value>& constants) override {
    bias_ = constants.at(0).data<float>();
    packed_ = constants.at(1).data<float>();
  }

  void Run(const KernelContext& context) const override {
    algorithm_.Run(context.pool(), {.x = InputData(context, x_),
                                    .packed = packed_,
                                    .bias = bias_,
                                    .scratch = context.workspace_data<float>(),
                                    .to = {OutputData(context), nullptr, activation_}});
  }

 private:
  ConvTranspose(const Chain& chain, const Settings& settings)
      : algorithm_(TransposedShapeOf(chain.head), settings.threads),
        inputs_(chain.node.input_count()),
        x_(chain.Operand(0)),
        activation_(chain.activation) {}

  TransposedConv algorithm_;
  size_t inputs_;
  size_t x_;
  Activation activation_;
  const float* bias_ = nullptr;
  const float* packed_ = nullptr;
};

Status CheckConvTranspose(Node node) {
  const Value weights = node.Input(1);
  const Value bias = node.Input(2);
  if (!weights.is_constant() || (bias && !bias.is_constant())) {
    return Refuse("the weights or the bias are computed at run time; only constants are implemented");
  }
  if (weights.size() == 0 || weights == node.Input(0)) return Refuse("the weights are empty, or are the input too");
  if (Status status = CheckWindow(node, weights.rank() - 2); !status.ok()) return status;
  if (const int64_t groups = node.IntAttr("group"); groups < 1 || weights.dim(0) % groups != 0) {
    return Refuse("group is ", groups, "; wanted a divisor of the ", weights.dim(0), " input channels");
  }
  if (const size_t outputs = TransposedFiltersOf(node).outputs; bias && (bias.rank() != 1 || bias.size() != outputs)) {
    return Refuse("the bias has shape ", bias.dims(), "; wanted [", outputs, "]");
  }
  return Ok();
}

void CompileConvTranspose(Node node, const Settings& /*settings*/, const Writer& writer) {
  const Chain chain(node, ConvTransposePattern());
  const Value weights = chain.head.Input(1);
  const Value bias = chain.head.Input(2);
  const FilterShape filters = TransposedFiltersOf(chain.head);
  const ChannelAffine affine(chain.affine, filters.outputs);
  const std::string affine_key = ChannelAffineKey(chain.affine);

  writer.RequestConstant(
      StrCat("transposed bias ", filters.outputs, " ", bias ? StrCat(bias.id()) : "none", affine_key),
      filters.outputs * sizeof(float), [&](void* memory) {
        for (size_t i = 0; i < filters.outputs; ++i) {
          static_cast<float*>(memory)[i] = (bias ? bias.data<float>()[i] * affine.scale[i] : 0) + affine.shift[i];
        }
      });
  const WeightLayout layout = TransposedLayout(filters, GemmTapsOf(chain.head));
  const std::string key = StrCat("transposed filters ", weights.id(), " ", layout.name, " ", affine_key);
  writer.RequestConstant(key, layout.size * sizeof(float), [&](void* memory) {
    std::vector<float> scaled(weights.data<float>(), weights.data<float>() + weights.size());
    float* weight = scaled.data();
    for (size_t input = 0; input < filters.inputs(); ++input) {
      const float* scale = &affine.scale[input / filters.group_inputs * filters.group_outputs()];
      for (size_t output = 0; output < filters.group_outputs(); ++output) {
        for (size_t tap = 0; tap < filters.taps; ++tap) *weight++ *= scale[output];
      }
    }
    layout.pack(scaled.data(), static_cast<float*>(memory));
  });
  writer.ReleaseInput(chain.Operand(1));
}

const Registration kConvTransposeRows([](Table& table) {
  table.Add({.type = "ConvTranspose",
             .since = 1,
             .make = Make<ConvTranspose>,
             .attributes = {"auto_pad", "dilations", "group", "kernel_shape", "output_padding", "output_shape", "pads",
                            "strides"},
             .check = CheckConvTranspose,
             .compile = CompileConvTranspose});
  table.AddGroup({.type = "FusedConvTranspose",
                  .make = Make<ConvTranspose>,
                  .compile = CompileConvTranspose,
                  .matcher = ConvTransposePattern()});
});

}  // namespace
}  // namespace mortise::aicore
