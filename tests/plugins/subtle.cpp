// A store of ten operators and their fusions that is right, but for the one bug that its option `bug` names. Each is of
// a kind that real kernels have, and shows only in some nodes.
#include <algorithm>
#include <cmath>
#include <map>

#include "mortise/matmul.hpp"
#include "mortise/pattern.hpp"
#include "mortise/plugin.hpp"
#include "mortise/window.hpp"
#include "planted_bug.hpp"

namespace {

using namespace mortise;

// The store lists neither Clip nor LeakyRelu by itself.
const Pattern& Layer() {
  const auto is_residual = [](Node add, const Match& match) {
    const Value other = match.OtherInput(add);
    return Has("residual_broadcast") || (other.has_static_shape() && add.Input(0).dims() == add.Input(1).dims());
  };
  const auto has_constant_bounds = [](Node node, const Match& /*match*/) {
    return (!node.Input(1) || node.Input(1).is_constant()) && (!node.Input(2) || node.Input(2).is_constant());
  };
  static const Pattern pattern =
      Pattern({"Conv", "Gemm", "MatMul"})
          .As("head")
          .Then(Optional(Pattern("Add").As("residual").OnlyWhen(is_residual)))
          .Then(Optional(Pattern({"Relu", "Clip", "LeakyRelu"}).As("act").If(has_constant_bounds)));
  return pattern;
}

struct Epilogue {
  explicit Epilogue(const Match& match) : residual(match.PositionOf(match.OtherInput(match["residual"]))) {
    const Node act = match["act"];
    if (!act) return;
    low = act.Is("Relu") ? 0 : act.FloatAttr("min", low);
    high = act.FloatAttr("max", high);
    if (act.Input(1)) low = Has("clip_assumes_zero") ? 0 : *act.Input(1).data<float>();
    if (act.Input(2)) high = *act.Input(2).data<float>();
    if (act.Is("LeakyRelu")) slope = Has("fused_alpha") ? 0.01F : act.FloatAttr("alpha");
  }

  float Activate(float x) const { return x < low ? low : x > high ? high : x < 0 ? slope * x : x; }
  void Apply(const KernelContext& context) const {
    const Value addend = context.Input(residual);
    const bool is_late = Has("residual_after_relu");
    const Span<float> y = context.Output(0).mutable_elements<float>();
    for (size_t i = 0; i < y.size(); ++i) {
      const float other = addend ? addend.data<float>()[i % addend.size()] : 0;
      y[i] = is_late ? Activate(y[i]) + other : Activate(y[i] + other);
    }
  }

  size_t residual;
  float low = -HUGE_VALF;
  float high = HUGE_VALF;
  float slope = 1;
};

// The packed weights are those of the node, with B of a product always k by n.
void Pack(StoreSession& /*session*/, Node node, const Writer& writer) {
  const Node head = Layer().Read(node)["head"];
  const Value weights = head.Input(1);
  if (!weights.is_constant()) return;
  const bool transposes = head.IntAttr("transB", 0) != 0;
  std::string key = StrCat(weights.id(), Has("key_without_transpose") ? false : transposes);
  if (Has("key_of_shape")) key = StrCat(weights.dims(), transposes);
  if (Has("key_of_first_bytes"))
    key = StrCat(weights.dims(), transposes, std::hash<std::string_view>()(weights.bytes().substr(0, 64)));
  writer.RequestConstant(key, weights.byte_size(), [&](void* memory) {
    for (size_t i = 0; i < weights.size(); ++i) {
      const size_t to = transposes ? i % weights.dim(1) * weights.dim(0) + i / weights.dim(1) : i;
      static_cast<float*>(memory)[to] = weights.data<float>()[i];
    }
  });
}

struct Session final : StoreSession {
  using StoreSession::StoreSession;

  std::map<size_t, ConvolutionShape> shapes_by_size;
};

std::vector<WindowAxis> AxesOf(Node conv, const ConvolutionShape& shape) {
  std::vector<WindowAxis> axes = shape.window.axes();
  for (WindowAxis& axis : axes) {
    if (Has("dilation_with_stride") && axis.stride > 1) axis.dilation = 1;
    if (Has("same_lower_with_stride") && axis.stride > 1 && conv.StringAttr("auto_pad") == "SAME_LOWER")
      axis.pad_begin = axis.pad_end;
    if (Has("pointwise_ignores_pads") && shape.window.tap_count() == 1) axis.pad_begin = 0;
    if (Has("depthwise_with_dilation") && shape.groups > 1 && shape.channels == 1) axis.dilation = 1;
  }
  axes.insert(axes.begin(), 3 - axes.size(), WindowAxis());
  return axes;
}

// One plane of the output. The checks spend most of their time here, so the inner loops neither divide nor branch.
void Convolve(const std::vector<WindowAxis>& axes, const float* x, const float* weights, float* y) {
  const auto [d, h, w] = std::tie(axes[0], axes[1], axes[2]);
  const int64_t taps = std::min<int64_t>(d.kernel * h.kernel * w.kernel, Has("few_taps") ? 64 : INT64_MAX);
  for (int64_t tap = 0; tap < taps; ++tap) {
    const auto [tap_z, tap_row] = std::pair(tap / w.kernel / h.kernel, tap / w.kernel % h.kernel);
    const int64_t shift = w.Source(0, tap % w.kernel);
    const int64_t begin = shift < 0 ? (w.stride - 1 - shift) / w.stride : 0;
    const int64_t end = std::min(w.output, (w.input - shift + w.stride - 1) / w.stride);
    const float weight = weights[tap];
    for (int64_t depth = 0; depth < d.output; ++depth) {
      const int64_t z = d.Source(depth, tap_z);
      for (int64_t line = 0; z >= 0 && z < d.input && line < h.output; ++line) {
        const int64_t row = h.Source(line, tap_row);
        if (row < 0 || row >= h.input) continue;
        const float* from = x + (z * h.input + row) * w.input;
        float* to = y + (depth * h.output + line) * w.output;
        for (int64_t i = begin; i < end; ++i) to[i] += weight * from[shift + i * w.stride];
      }
    }
  }
}

Kernel PrepareConv(const KernelSetup& setup, const Match& match) {
  const Node conv = match["head"];
  ConvolutionShape shape(conv);
  if (Has("shapes_by_size"))
    shape = static_cast<Session&>(setup.session)
                .shapes_by_size.try_emplace(conv.Input(0).size() ^ conv.Output(0).id() << 40, shape)
                .first->second;
  const bool is_fused = match.nodes().size() > 1;
  const bool drops_bias = Has("fused_depthwise_bias") && is_fused && shape.groups > 1 && shape.channels == 1;
  const float* packed = setup.constants.empty() ? nullptr : setup.constants[0].data<float>();
  return [=, axes = AxesOf(conv, shape), epilogue = Epilogue(match), weights_input = match.PositionOf("head", 1),
          bias_input = drops_bias ? Match::kNoInput : match.PositionOf("head", 2)](const KernelContext& context) {
    const float* weights = packed != nullptr ? packed : context.Input(weights_input).data<float>();
    const Value bias = context.Input(bias_input);
    const size_t pixels = shape.window.output_size();
    const size_t all_filters = shape.groups * shape.filters;
    const size_t channels = Has("channel_tail") && shape.channels > 512 ? shape.channels / 8 * 8 : shape.channels;
    for (size_t plane = 0;
         plane < std::min(shape.batch * all_filters, context.Output(0).size() / std::max<size_t>(pixels, 1)); ++plane) {
      const size_t filter = plane % all_filters;
      const size_t image =
          Has("batch_with_groups") && shape.groups > 1 ? filter / shape.filters : plane / shape.filters;
      float* y = context.Output(0).mutable_data<float>() + plane * pixels;
      std::fill_n(y, pixels, bias ? bias.data<float>()[Has("bias_with_groups") ? filter % shape.filters : filter] : 0);
      for (size_t c = 0; c < channels; ++c) {
        Convolve(axes, context.Input(0).data<float>() + (image * shape.channels + c) * shape.window.input_size(),
                 weights + (filter * shape.channels + c) * shape.window.tap_count(), y);
      }
      if (Has("wide_line") && axes[2].output > 2048) y[2048] = y[2047];
    }
    epilogue.Apply(context);
  };
}

float SumOfProducts(const MatMulShape& shape, const float* a, const float* b, float start, const Epilogue& epilogue) {
  constexpr size_t kBlock = 1024;
  const bool rounds = Has("rounds_to_half");
  const bool restarts = Has("beta_in_each_block");
  const bool activates = Has("relu_in_each_block");
  float total = start;
  for (size_t begin = 0; begin < shape.k; begin += kBlock) {
    if (begin > 0 && restarts) total *= shape.beta;
    if (begin > 0 && activates) total = epilogue.Activate(total);
    float sum = 0;
    for (size_t i = begin; i < std::min(begin + kBlock, shape.k); ++i) {
      const float left = a[i * shape.a.column];
      sum += (rounds ? static_cast<float>(Float16(left)) : left) * b[i * shape.b.row];
    }
    total += shape.alpha * sum;
  }
  return total;
}

Kernel PrepareProduct(const KernelSetup& setup, const Match& match) {
  const Node head = match["head"];
  MatMulShape shape(head);
  const bool is_packed = !setup.constants.empty();
  if (is_packed && head.IntAttr("transB", 0) != 0) shape.b = {shape.n, 1};
  if (Has("alpha_with_transpose") && head.IntAttr("transA", 0) != 0) shape.alpha = 1;
  if (Has("beta_with_column") && shape.c.row == 1 && shape.c.column == 0) shape.beta = 1;
  if (Has("whole_tiles") && shape.m % 16 == 0 && shape.n % 16 == 0 && shape.k % 16 == 0) shape.alpha *= 1.001F;
  const float* packed = is_packed ? setup.constants[0].data<float>() : nullptr;
  const Dims left = head.Input(0).dims();
  const bool has_two_stacks =
      left.size() == 4 && head.Input(1).rank() == 4 && left.first(2) == head.Input(1).dims().first(2);
  const auto first_weights = std::make_shared<std::vector<float>>();
  return [=, epilogue = Epilogue(match), b_input = match.PositionOf("head", 1),
          c_input = match.PositionOf("head", 2)](const KernelContext& context) {
    const float* b = is_packed ? packed : context.Input(b_input).data<float>();
    if (Has("keeps_first_weights") && !is_packed) {
      if (first_weights->empty()) *first_weights = context.Input(b_input).elements<float>().ToVector();
      b = first_weights->data();
    }
    const float* c = context.Input(c_input) ? context.Input(c_input).data<float>() : nullptr;
    const size_t rows = Has("row_tail") && shape.m > 64 && shape.n > 64 ? shape.m / 4 * 4 : shape.m;
    const bool accumulates = Has("reads_output") && c == nullptr;
    const bool skips_a_block = Has("later_block") && shape.k > 256;
    const size_t columns_mask = Has("short_index") ? 0xfff : SIZE_MAX;
    for (size_t product = 0; product < shape.batch.size(); ++product) {
      MatMulShape::Offsets at = shape.At(product);
      if (Has("batch_broadcast") && shape.batch.axes().size() > 1) at.b = 0;
      if (Has("two_batch_axes") && has_two_stacks) at.b = product / 2 * 2 * shape.k * shape.n;
      float* y = context.Output(0).mutable_data<float>() + at.y;
      const float* a = context.Input(0).data<float>() + at.a;
      for (size_t index = 0; index < rows * shape.n; ++index) {
        const auto [i, j] = std::pair(index / shape.n, index % shape.n);
        const float start = c != nullptr ? shape.beta * c[shape.c(i, j)] : accumulates ? 0 * y[index] : 0;
        y[index] =
            SumOfProducts(shape, a + i * shape.a.row, b + at.b + (j & columns_mask) * shape.b.column, start, epilogue);
        if (skips_a_block && i >= 64) y[index] -= a[shape.a(i, 256)] * b[at.b + shape.b(256, j)];
      }
    }
    epilogue.Apply(context);
  };
}

Kernel PrepareLayer(const KernelSetup& setup) {
  const Match match = Layer().Read(setup.node);
  return match["head"].Is("Conv") ? PrepareConv(setup, match) : PrepareProduct(setup, match);
}

void PlanLayer(StoreSession& /*session*/, Node node, const RunningParam& param) {
  const bool has_its_size = node.Input(0).size() == node.Output(0).size();
  if (Has("in_place") && has_its_size) param.InPlace(0, 0);
}

Op Binary(const char* type, float (*combine)(float, float)) {
  const Op::Prepare prepare = [combine](const KernelSetup& setup) -> Kernel {
    const Node node = setup.node;
    return [combine, broadcast = Broadcast<2>(node.Output(0).dims(), {node.Input(0).dims(), node.Input(1).dims()})](
               const KernelContext& context) {
      const auto* a = context.Input(0).data<float>();
      const auto* b = context.Input(1).data<float>();
      auto* y = context.Output(0).mutable_data<float>();
      broadcast.ForEach([&](size_t i, auto at) { y[i] = combine(a[at[0]], b[at[1]]); });
    };
  };
  return Op(type, CheckFloat32, prepare).Versions(7);
}

Op Unary(const char* type, float (*function)(float)) {
  const Kernel kernel = [function](const KernelContext& context) {
    std::ranges::transform(context.Input(0).elements<float>(), context.Output(0).mutable_data<float>(), function);
  };
  return Op(type, CheckFloat32, kernel).Versions(6);
}

void MaxPool(const KernelContext& context) {
  const SlidingWindow window(context.node());
  const Span<float> y = context.Output(0).mutable_elements<float>();
  const size_t pixels = window.output_size();
  for (size_t i = 0; i < y.size(); ++i) {
    const float* x = context.Input(0).data<float>() + i / pixels * window.input_size();
    y[i] = std::numeric_limits<float>::lowest();
    window.ForEachTap(i % pixels, [&](size_t /*tap*/, size_t source) { y[i] = std::max(y[i], x[source]); });
  }
}

std::vector<Op> Ops() {
  const auto layer = [](Op op) { return op.AllAttributes().Compile(Pack).Plan(PlanLayer); };
  return {layer(Op("Conv", CheckFloat32, PrepareLayer).Accuracy([](Node /*node*/) {
            return Has("says_inexact") ? Refuse("it rounds") : Ok();
          })),
          layer(Op("Gemm", CheckFloat32, PrepareLayer).Versions(7)),
          layer(Op("MatMul", CheckFloat32, PrepareLayer)),
          layer(Op::Group("Layer", PrepareLayer).Matching(Layer())),
          Op::Group("Unreachable", PrepareLayer),
          Op("MaxPool", CheckFloat32, MaxPool).AllAttributes(),
          Binary("Add", [](float a, float b) { return a + b; }),
          Binary("Mul", [](float a, float b) { return a * b; }),
          Binary("Sub", [](float a, float b) { return a - b; }),
          Unary("Relu", [](float x) { return x < 0 ? 0 : x; }),
          Unary("Sigmoid", [](float x) { return 1 / (1 + std::exp(-x)); }),
          Unary("Tanh", [](float x) { return std::tanh(x); })};
}

class SubtleStore final : public KernelStore, Fusion {
 public:
  SubtleStore() : KernelStore({"subtle"}, Ops()) {}

  Status Initialize(const Options& options) override {
    TheBug() = options.contains("bug") ? options.at("bug") : "";
    return Ok();
  }
  Status CreateSession(const Options& options, std::unique_ptr<StoreSession>& session) override {
    session = std::make_unique<Session>(options);
    return Ok();
  }

  // Stores written for release 1.0 had to say this, and it must not hide the patterns.
  Fusion* fusion() override { return this; }

  // The pattern has left these, since something else reads the value between them.
  Status ClaimGroups(StoreSession& session, OfferedGraph& graph) override {
    for (const Node node : graph.nodes()) {
      if (!Has("hides_a_value") || !graph.IsFree(node) || !node.Is("Gemm") || !CheckSupported(session, node).ok())
        continue;
      for (const Node reader : graph.Consumers(node.Output(0))) {
        if (reader.Is("Relu") && graph.IsFree(node)) graph.Claim("Layer", {node, reader});
      }
    }
    return Ok();
  }
};

}  // namespace

MORTISE_PLUGIN(SubtleStore)
