// MatMulNBits, and the groups of group.hpp.
#include <algorithm>
#include <atomic>

#include "blocks/group.hpp"
#include "blocks/packing.hpp"
#include "int8/operands.hpp"
#include "table.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

// With so few rows, as in a decoding step, dequantising weights into panels costs more than it saves.
constexpr size_t kMostUnpackedRows = 2;

class BlockProduct final : public Operation {
 public:
  BlockProduct(Node node, const Settings& settings) : BlockProduct(BlockGroup::Of(node), settings.threads) {}

  void Plan(const RunningParam& param) const override {
    for (const size_t input : packed_operands_) param.input(input).unread = 1;
    epilogue_.Plan(param, scratch_size(), true);
  }

  void Load(const std::vector<Value>& constants) override {
    for (size_t i = 0; i < factors_.size(); ++i) factors_[i].weights = LoadBlocks(factors_[i].weights, constants.at(i));
  }

  void Run(const KernelContext& context) const override {
    const Left left = PrepareLeft(context);
    epilogue_.Run(context, scratch_size(), [&](const Destination& to) {
      const size_t width = PanelWidth();
      const size_t band = left.groups != nullptr ? rounded_band_ : float_band_;
      const size_t panels = DivideUp(columns_, width);
      const size_t parts = std::min(rows_ == 1 ? team_.size() : team_.pieces(), panels);
      team_.ForEach(context.pool(), parts, [&](size_t part, size_t member) {
        float* const scratch = context.workspace_data<float>() + left_size() + member * member_size();
        const size_t last = std::min(panels * (part + 1) / parts * width, columns_);
        for (size_t first = panels * part / parts * width; first < last; first += band)
          RunBand(context, left, first, std::min(band, last - first), to.Skip(first), scratch);
      });
    });
  }

 private:
  struct Factor {
    BlockWeights weights;
    size_t bias;
  };

  // The activations: rounded, or else floats. Those of a few rows are padded to whole blocks.
  struct Left {
    const ActivationGroup* groups;
    const float* floats;
  };

  // The weights that all rows meet before the next ones stay in the second-level cache.
  static constexpr size_t kBandCodes = 128 << 10;
  // Every band of dequantised weights costs a pass over the activations, so more rows get wider bands, up to this.
  static constexpr size_t kWidestFloatBand = 64;

  BlockProduct(const BlockGroup& group, size_t threads)
      : a_(group.chain.Operand(0)),
        may_round_(group.may_round),
        packed_operands_(group.packed_operands),
        columns_(group.products[0].source.columns),
        rows_(group.chain.head.Output(0).size() / columns_),
        epilogue_(group.chain, kNd, threads) {
    for (const auto& [source, bias] : group.products) factors_.push_back({ShapeOfBlocks(source), bias});
    const size_t depth = shape().depth;
    if (const Value a = group.chain.head.Input(0); a.rank() == 0 || std::cmp_not_equal(a.dim(-1), depth))
      Fail("shape ", a.dims(), " cannot be multiplied by weights of ", depth, " rows");
    // One row reads no weight twice, and reads memory faster in long runs. So each thread also gets just one part.
    rounded_band_ = RoundUp(rows_ == 1 ? columns_ : DivideUp(kBandCodes, depth), PanelWidth());
    float_band_ = has_few_rows() ? rounded_band_ : RoundUp(std::min(rows_, kWidestFloatBand), PanelWidth());
    team_ = Team(threads, std::max(rows_, kElementWork) * depth * columns_ * factors_.size());
  }

  const BlockWeights& shape() const { return factors_[0].weights; }
  bool has_few_rows() const { return rows_ <= kMostUnpackedRows; }

  // The workspace has the activations, and for each member a band of dequantised weights and one of second results.
  size_t left_size() const {
    const size_t rounded = may_round_ ? shape().groups() * sizeof(ActivationGroup) / sizeof(float) : 0;
    return RoundUp(rows_ * std::max(rounded, has_few_rows() ? shape().padded_depth() : 0), kCacheLineFloats);
  }
  size_t dequantized_size() const { return has_few_rows() ? 0 : PackedSize(shape().depth, float_band_); }
  size_t member_size() const {
    const size_t second = factors_.size() > 1 ? rows_ * std::max(rounded_band_, float_band_) : 0;
    return RoundUp(dequantized_size() + second, kCacheLineFloats);
  }
  size_t scratch_size() const { return left_size() + team_.size() * member_size(); }

  // Activations are left as they are if 8 bits cannot stand for them, or if a weight is not finite. So NaN and infinity
  // have their usual effects.
  Left PrepareLeft(const KernelContext& context) const {
    const float* const a = InputData(context, a_);
    const size_t depth = shape().depth;
    if (may_round_ && factors_.front().weights.is_finite && factors_.back().weights.is_finite) {
      auto* const groups = context.workspace_data<ActivationGroup>();
      std::atomic<bool> has_failed = false;
      team_.For(rows_ * depth * kElementWork)
          .ForRanges(context.pool(), rows_, [&](size_t row, size_t end, size_t /*member*/) {
            for (; row < end; ++row) {
              if (!RoundActivations(a + row * depth, shape(), groups + row * shape().groups())) has_failed = true;
            }
          });
      if (!has_failed) return {groups, nullptr};
    }
    const size_t padded_depth = shape().padded_depth();
    if (!has_few_rows() || padded_depth == depth) return {nullptr, a};
    auto* const padded = context.workspace_data<float>();
    std::fill_n(padded, rows_ * padded_depth, 0);
    CopyMatrix({a, rows_, depth, depth, 1}, padded, padded_depth);
    return {nullptr, padded};
  }

  // Finishes `count` columns of the result while they are in cache.
  void RunBand(const KernelContext& context, const Left& left, size_t first, size_t count, const Destination& to,
               float* scratch) const {
    const auto multiply = [&](const Factor& factor, float* c, size_t stride, const float* addend) {
      const float* const bias = InputData(context, factor.bias);
      Multiply(left, factor.weights.Columns(first, count),
               {c, stride, bias != nullptr ? bias + first : nullptr, addend}, scratch);
    };
    multiply(factors_[0], to.y, columns_, to.addend);
    const bool is_gated = factors_.size() > 1;
    float* const second = scratch + dequantized_size();
    if (is_gated) multiply(factors_[1], second, count, nullptr);
    for (size_t row = 0; row < rows_; ++row) {
      float* const y = to.y + row * columns_;
      Activate(to.activation, y, y, count);
      if (is_gated) Combine(Arithmetic::kMul, {y}, {second + row * count}, {}, y, count);
    }
  }

  void Multiply(const Left& left, const BlockWeights& weights, const BlockResult& to, float* dequantized) const {
    if (left.groups != nullptr) return MultiplyRounded(left.groups, rows_, weights, to);
    if (has_few_rows()) {
      for (size_t row = 0; row < rows_; ++row) {
        const size_t at = row * to.stride;
        MultiplyRow(left.floats + row * weights.padded_depth(), weights,
                    {to.c + at, to.stride, to.bias, to.addend != nullptr ? to.addend + at : nullptr});
      }
      return;
    }
    DequantizePanels(weights, dequantized);
    RunGemm({.rows = rows_,
             .columns = weights.columns,
             .depth = weights.depth,
             .a = left.floats,
             .a_stride = weights.depth,
             .packed_b = dequantized,
             .c = to.c,
             .c_stride = to.stride,
             .bias = to.bias,
             .addend = to.addend});
  }

  size_t a_;
  bool may_round_;
  std::vector<size_t> packed_operands_;
  std::vector<Factor> factors_;  // The second, if there is one, multiplies the activated first.
  size_t columns_;
  size_t rows_;
  size_t rounded_band_;
  size_t float_band_;
  Team team_;
  Epilogue epilogue_;
};

Status CheckNBitProduct(Node node) {
  if (const DataType type = node.Input(0).type(); type != DataType::kFloat32)
    return Refuse("input 0 is ", type, "; only float32 is implemented");
  return CheckNBitWeights(node);
}

void CompileBlockProduct(Node node, const Settings& /*settings*/, const Writer& writer) {
  const BlockGroup group = BlockGroup::Of(node);
  for (const BlockGroup::Product& product : group.products) RequestBlocks(product.source, writer);
  for (const size_t input : group.packed_operands) writer.ReleaseInput(input);
}

const Registration kBlockProductRows([](Table& table) {
  table.Add({.type = "MatMulNBits",
             .since = 1,
             .make = Make<BlockProduct>,
             .attributes = {"K", "N", "accuracy_level", "bits", "block_size", "weight_prepacked"},
             .check = CheckNBitProduct,
             .compile = CompileBlockProduct,
             .checks_types = true,
             .domain = kOrtDomain});
  table.AddGroup({.type = "FusedBlockProduct",
                  .make = Make<BlockProduct>,
                  .compile = CompileBlockProduct,
                  .matcher = MatchBlockGroup});
});

}  // namespace
}  // namespace mortise::aicore
