// Products in bfloat16 that feed one another, as in a transformer's feed-forward block. Each would round its left side
// anyway, so the one before it rounds its results while they are in cache. They never reach memory as float32, and the
// last product gives the same bits as it would alone.
#include <algorithm>
#include <array>
#include <string>

#include "ops/ops.hpp"

namespace mortise::aicore {
namespace {

constexpr size_t kMostLayers = 4;

std::string LayerName(size_t index) { return StrCat("layer ", index, " "); }

// Its left side is read as it is, its weights are fixed, and any C is a bias.
bool IsPlainProduct(Node head, const Match& /*match*/) {
  if (!HasFixedWeights(head) || head.IntAttr("transA", 0) != 0 || head.FloatAttr("alpha", 1) != 1) return false;
  return !head.Input(2) || (head.FloatAttr("beta", 1) == 1 && IsBiasOf(head, head.Input(2)));
}

// Packed weights are released, so nothing else in the group may read them.
bool SharesNoWeights(Node /*last*/, const Match& match) {
  std::vector<Value> operands;
  for (const Node node : match.nodes()) {
    for (size_t i = 0; i < node.input_count(); ++i) operands.push_back(node.Input(i));
  }
  return std::ranges::none_of(match.nodes(), [&](Node node) {
    return (node.Is("MatMul") || node.Is("Gemm")) && std::ranges::count(operands, node.Input(1)) > 1;
  });
}

// A residual is laid out like the results, which only the last layer has as a whole.
Pattern LayersFrom(size_t index) {
  const std::string name = LayerName(index);
  const auto follows_matmul = [head = name + "head"](Node /*add*/, const Match& match) {
    return match[head].Is("MatMul");
  };
  const Pattern product = Pattern({"Gemm", "MatMul"})
                              .As(name + "head")
                              .OnlyWhen(IsPlainProduct)
                              .Then(Optional(BiasAdd(name).If(follows_matmul)));
  const Pattern activation = Optional(ActivationNodes(name));
  const Pattern ending = Optional(ResidualAdd(name)).Then(activation);
  if (index + 1 == kMostLayers) return product.Then(ending);
  const Pattern more = activation.Then(LayersFrom(index + 1));
  return product.Then(index == 0 ? more : more.Or(ending));
}

const Pattern& FeedForwardPattern() {
  static const Pattern pattern = LayersFrom(0).OnlyWhen(SharesNoWeights);
  return pattern;
}

std::vector<Chain> ChainsOfProducts(Node group) {
  const Match match = FeedForwardPattern().Read(group);
  std::vector<Chain> chains;
  while (match[LayerName(chains.size()) + "head"]) chains.emplace_back(group, match, LayerName(chains.size()));
  return chains;
}

class FeedForward final : public Operation {
 public:
  FeedForward(Node node, const Settings& settings) : FeedForward(ChainsOfProducts(node), settings) {}

  void Plan(const RunningParam& param) const override {
    for (const Layer& layer : layers_) param.input(layer.weights).unread = 1;
    epilogue_.Plan(param, scratch_size_, true);
    ReportEncoding(param, kernel_.encoding);
  }

  void Load(const std::vector<Value>& constants) override {
    for (size_t i = 0; i < layers_.size(); ++i) layers_[i].packed = constants.at(i).data<float>();
  }

  void Run(const KernelContext& context) const override {
    RoundInput(context);
    for (size_t i = 0; i + 1 < layers_.size(); ++i) RunHidden(context, i);
    epilogue_.Run(context, scratch_size_, [&](const Destination& to) {
      GemmArgs args = ArgsOf(context, layers_.size() - 1);
      args.c = to.y;
      args.c_stride = args.columns;
      args.addend = to.addend;
      args.activation = to.activation;
      layers_.back().team.RunGemm(context.pool(), args);
    });
  }

 private:
  // A block of results, which stays in the second-level cache until it is rounded.
  static constexpr size_t kBlockRows = 192;
  static constexpr size_t kBlockColumns = 256;

  struct Layer {
    GemmSize size;
    size_t weights;
    size_t bias;
    Activation activation;
    Team team;
    const float* packed = nullptr;
  };

  FeedForward(const std::vector<Chain>& chains, const Settings& settings)
      : kernel_(KernelFor(settings.encoding)),
        x_(chains[0].Operand(0)),
        epilogue_(chains.back(), kNd, settings.threads) {
    size_t threads = 1;
    std::array<size_t, 2> left_sizes{};
    for (const Chain& chain : chains) {
      const GemmSize size = SizeOfGemm(chain);
      const Team team = Team::ForGemm(settings.threads, size);
      size_t& left_size = left_sizes[layers_.size() % 2];
      left_size = std::max(left_size, RoundUp(size.rows * kernel_.DepthSize(size.depth), kCacheLineFloats));
      threads = std::max(threads, team.size());
      layers_.push_back(
          {size, chain.Operand(1), chain.head.Input(2) ? chain.Operand(2) : chain.bias, chain.activation, team});
    }
    block_rows_ = EvenShare(layers_[0].size.rows, kBlockRows, kernel_.mr);
    second_left_ = left_sizes[0];
    blocks_ = second_left_ + left_sizes[1];
    scratch_size_ = blocks_ + threads * block_rows_ * kBlockColumns;
  }

  // Layers take turns with two buffers.
  float* LeftOf(const KernelContext& context, size_t index) const {
    return context.workspace_data<float>() + index % 2 * second_left_;
  }

  GemmArgs ArgsOf(const KernelContext& context, size_t index) const {
    const Layer& layer = layers_[index];
    return {.rows = layer.size.rows,
            .columns = layer.size.columns,
            .depth = layer.size.depth,
            .a = LeftOf(context, index),
            .a_stride = RoundUp(layer.size.depth, kernel_.kr),
            .packed_b = layer.packed,
            .bias = InputData(context, layer.bias),
            .activation = layer.activation,
            .kernel = &kernel_};
  }

  // Writes some of a layer's left side, from a row and a column on.
  void Round(const KernelContext& context, size_t index, const StridedMatrix& part, size_t row, size_t column) const {
    const size_t stride = kernel_.DepthSize(layers_[index].size.depth);
    kernel_.pack_left(part, LeftOf(context, index) + row * stride + kernel_.DepthSize(column), kernel_.TermsIn(stride));
  }

  void RoundInput(const KernelContext& context) const {
    const GemmSize& size = layers_[0].size;
    const StridedMatrix x{InputData(context, x_), size.rows, size.depth, size.depth, 1};
    const Team team = layers_[0].team.For(size.rows * size.depth);
    team.ForRanges(context.pool(), size.rows, [&](size_t begin, size_t end, size_t /*member*/) {
      Round(context, 0, x.Rows(begin, end - begin), begin, 0);
    });
  }

  void RunHidden(const KernelContext& context, size_t index) const {
    GemmArgs args = ArgsOf(context, index);
    const Team& team = layers_[index].team;
    const size_t down = DivideUp(args.rows, block_rows_);
    const size_t share = DivideUp(args.columns, DivideUp(team.pieces(), down));
    const size_t width = RoundUp(std::min(share, kBlockColumns), kernel_.nr);
    const size_t across = DivideUp(args.columns, width);
    // Only the operands of a block are taken from this, and not where its results go.
    args.c = context.workspace_data<float>() + blocks_;
    team.ForEach(context.pool(), down * across, [&](size_t item, size_t member) {
      const size_t row = item / across * block_rows_;
      const size_t column = item % across * width;
      GemmArgs block =
          args.Block(row, std::min(block_rows_, args.rows - row), column, std::min(width, args.columns - column));
      block.c = args.c + member * block_rows_ * kBlockColumns;
      block.c_stride = width;
      if (column + width < args.columns) block.next_packed_b = args.PanelAt(column + width);
      RunGemm(block);
      Round(context, index + 1, {block.c, block.rows, block.columns, width, 1}, row, column);
    });
  }

  const Microkernel& kernel_;
  size_t x_;
  Epilogue epilogue_;
  std::vector<Layer> layers_;
  size_t block_rows_ = 0;
  // Places in the workspace, in floats.
  size_t second_left_ = 0;
  size_t blocks_ = 0;
  size_t scratch_size_ = 0;
};

void CompileFeedForward(Node node, const Settings& settings, const Writer& writer) {
  for (const Chain& chain : ChainsOfProducts(node)) PackGemmWeights(chain, settings, writer);
}

const Registration kFeedForwardRows([](Table& table) {
  table.AddGroup({.type = "FeedForward",
                  .make = Make<FeedForward>,
                  .compile = CompileFeedForward,
                  .matcher = FeedForwardPattern(),
                  .only_in = Encoding::kBFloat16});
});

}  // namespace
}  // namespace mortise::aicore
