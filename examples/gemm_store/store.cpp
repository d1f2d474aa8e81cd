// A store over one matrix product: MatMul, Gemm, Conv with packed weights, and Conv fused with Relu.
#include <algorithm>
#include <vector>

#include "mortise/matmul.hpp"
#include "mortise/pattern.hpp"
#include "mortise/plugin.hpp"
#include "mortise/window.hpp"

namespace {

using namespace mortise;

// y += alpha * a * b, for a dense y of m by n. Your library or your chip goes here.
void Multiply(size_t m, size_t n, size_t k, float alpha, const float* a, MatrixStrides in_a, const float* b,
              MatrixStrides in_b, float* y) {
  for (size_t i = 0; i < m; ++i) {
    for (size_t term = 0; term < k; ++term) {
      const float factor = alpha * a[in_a(i, term)];
      for (size_t j = 0; j < n; ++j) y[i * n + j] += factor * b[in_b(term, j)];
    }
  }
}

Kernel PrepareProduct(const KernelSetup& setup) {
  return [shape = MatMulShape(setup.node)](const KernelContext& context) {
    const Value c = context.Input(2);
    auto* y = context.Output(0).mutable_data<float>();
    for (size_t i = 0; i < context.Output(0).size(); ++i)
      y[i] = c ? shape.beta * c.data<float>()[shape.c(i / shape.n, i % shape.n)] : 0;
    context.ParallelFor(shape.batch.size(), [&](size_t product) {
      const MatMulShape::Offsets at = shape.At(product);
      Multiply(shape.m, shape.n, shape.k, shape.alpha, context.Input(0).data<float>() + at.a, shape.a,
               context.Input(1).data<float>() + at.b, shape.b, y + at.y);
    });
  };
}

// It also reads a Conv that is alone.
const Pattern& ConvRelu() {
  static const Pattern pattern = Pattern("Conv").As("conv").Then(Optional(Pattern("Relu").As("relu")));
  return pattern;
}

Status CheckConv(Node node) {
  return node.Input(1).is_constant() ? CheckFloat32(node) : Refuse("the weights are no constant, so cannot be packed");
}

// Each group's weights become a matrix with a column for each filter.
void PackWeights(StoreSession& /*session*/, Node node, const Writer& writer) {
  const Node conv = ConvRelu().Read(node)["conv"];
  const Value weights = conv.Input(1);
  const size_t filters = weights.dim(0) / conv.IntAttr("group");
  const size_t terms = ElementCount(weights.dims().subspan(1));
  writer.RequestConstant(StrCat(weights.id(), " in columns of ", filters), weights.byte_size(), [&](void* memory) {
    for (size_t i = 0; i < weights.size(); ++i) {
      const size_t filter = i / terms;
      const size_t row = filter / filters * terms + i % terms;
      static_cast<float*>(memory)[row * filters + filter % filters] = weights.data<float>()[i];
    }
  });
}

// Each thread has room for the patch of one pixel, and for its sums.
size_t ScratchSize(const ConvolutionShape& shape) { return shape.channels * shape.window.tap_count() + shape.filters; }

void PlanConv(StoreSession& session, Node node, const RunningParam& param) {
  const ConvolutionShape shape(ConvRelu().Read(node)["conv"]);
  param.SetWorkspace(session.thread_count() * ScratchSize(shape) * sizeof(float));
}

Kernel PrepareConv(const KernelSetup& setup) {
  const Match match = ConvRelu().Read(setup.node);
  return [shape = ConvolutionShape(match["conv"]), packed = setup.constants.at(0).data<float>(),
          bias_input = match.PositionOf("conv", 2), has_relu = bool(match["relu"])](const KernelContext& context) {
    const SlidingWindow& window = shape.window;
    const size_t pixels = window.output_size();
    const size_t taps = window.tap_count();
    const size_t terms = shape.channels * taps;
    const Value bias = context.Input(bias_input);
    context.ParallelFor(shape.batch * shape.groups * pixels, [&](size_t index, size_t worker) {
      const size_t image = index / pixels;  // Of one group.
      const size_t group = image % shape.groups;
      float* patch = context.workspace_data<float>() + worker * ScratchSize(shape);
      float* sums = patch + terms;
      std::fill_n(patch, ScratchSize(shape), 0.0F);
      const size_t plane = window.input_size();
      const float* x = context.Input(0).data<float>() + image * shape.channels * plane;
      window.ForEachTap(index % pixels, [&](size_t tap, size_t source) {
        for (size_t c = 0; c < shape.channels; ++c) patch[c * taps + tap] = x[c * plane + source];
      });
      Multiply(1, shape.filters, terms, 1, patch, {0, 1}, packed + group * terms * shape.filters, {shape.filters, 1},
               sums);
      float* y = context.Output(0).mutable_data<float>() + image * shape.filters * pixels + index % pixels;
      for (size_t filter = 0; filter < shape.filters; ++filter) {
        const float sum = sums[filter] + (bias ? bias.data<float>()[group * shape.filters + filter] : 0);
        y[filter * pixels] = has_relu && sum < 0 ? 0 : sum;
      }
    });
  };
}

std::vector<Op> Ops() {
  return {Op("MatMul", CheckFloat32, PrepareProduct),
          Op("Gemm", CheckFloat32, PrepareProduct).Versions(7).Attributes({"alpha", "beta", "transA", "transB"}),
          Op("Conv", CheckConv, PrepareConv)
              .Attributes({"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"})
              .Compile(PackWeights)
              .Plan(PlanConv),
          Op::Group("ConvRelu", PrepareConv).Matching(ConvRelu()).Compile(PackWeights).Plan(PlanConv)};
}

struct GemmStore final : KernelStore {
  GemmStore() : KernelStore({"gemm_store"}, Ops()) {}
};

}  // namespace

MORTISE_PLUGIN(GemmStore)
