// ONNX's RotaryEmbedding. That of com.microsoft arrives as this one.
#include "attention/operands.hpp"
#include "simd/attention.hpp"
#include "table.hpp"

namespace mortise::aicore {
namespace {

class RotaryEmbedding final : public Operation {
 public:
  RotaryEmbedding(Node node, const Settings& settings)
      : heads_(node.IntAttr("num_heads", 0)),
        is_interleaved_(node.IntAttr("interleaved", 0) != 0),
        team_(settings.threads, node.Output(0).size() * kElementWork) {
    const auto size = static_cast<int64_t>(ViewByHeads(node.Input(kInput), heads_).columns());
    const int64_t given = node.IntAttr("rotary_embedding_dim", 0);
    const int64_t turned = given != 0 ? given : size;
    if (turned < 0 || turned > size || turned % 2 != 0) {
      Fail(turned, " features are to be turned; wanted an even number up to ", size);
    }
    pairs_ = turned / 2;
  }

  static Status Check(Node node) { return CheckFloat32Inputs(node, {kInput, kCosines, kSines}); }

  void Plan(const RunningParam& /*param*/) const override {}

  void Run(const KernelContext& context) const override {
    const View x = ViewByHeads(context.Input(kInput), heads_);
    const View y = ViewByHeads(context.Output(0), heads_);
    CheckAngles(context, x);
    const size_t count = x.rows();
    team_.ForRanges(context.pool(), x.extents[kBatchAxis] * count, [&](size_t begin, size_t end, size_t /*member*/) {
      for (size_t index = begin; index < end; ++index) {
        const size_t row = index / count;
        const size_t token = index % count;
        const size_t offset = AngleOf(context, row, token) * pairs_;
        RotateHeads(
            {InputData(context, kCosines) + offset, InputData(context, kSines) + offset, pairs_, is_interleaved_},
            TokenHeads(x, row, token).matrix, TokenHeads(y, row, token).data, y.strides[kHeadAxis]);
      }
    });
  }

 private:
  enum Inputs : size_t { kInput, kCosines, kSines, kPositions };

  // It starts with axes of the batch and of the tokens, which broadcast.
  static Value ByTokens(const KernelContext& context) {
    return context.Input(context.Input(kPositions) ? kPositions : kCosines);
  }

  // The token's row in the tables.
  static size_t AngleOf(const KernelContext& context, size_t row, size_t token) {
    const Dims dims = ByTokens(context).dims();
    const size_t index = row % dims[0] * dims[1] + token % dims[1];
    if (!context.Input(kPositions)) return index;
    const int64_t position = context.Input(kPositions).data<int64_t>()[index];
    return position < 0 ? position + context.Input(kCosines).dim(0) : position;
  }

  void CheckAngles(const KernelContext& context, const View& x) const {
    const Value cosines = context.Input(kCosines);
    const Value positions = context.Input(kPositions);
    const int rank = positions ? 2 : 3;
    if (cosines.rank() != rank || std::cmp_not_equal(cosines.dim(-1), pairs_)) {
      Fail("cos_cache has shape ", cosines.dims(), "; wanted ", rank, " axes, the last of ", pairs_);
    }
    if (const Dims sines = context.Input(kSines).dims(); sines != cosines.dims()) {
      Fail("sin_cache has shape ", sines, "; wanted ", cosines.dims());
    }
    const std::array tokens{static_cast<int64_t>(x.extents[kBatchAxis]), static_cast<int64_t>(x.rows())};
    if ((positions && positions.rank() != 2) || !BroadcastsTo(ByTokens(context).dims().first(2), tokens)) {
      Fail("the positions have shape ", ByTokens(context).dims(), ", which does not broadcast to ", Dims(tokens));
    }
    for (const int64_t position : positions ? positions.elements<int64_t>() : Dims()) {
      if (position < -cosines.dim(0) || position >= cosines.dim(0)) {
        Fail("position ", position, " is out of range for a cos_cache of ", cosines.dim(0), " rows");
      }
    }
  }

  int64_t heads_;  // For an input with three axes.
  bool is_interleaved_;
  size_t pairs_;
  Team team_;
};

const Registration kRotaryEmbeddingRows([](Table& table) {
  table.Add({.type = "RotaryEmbedding",
             .since = 23,
             .make = Make<RotaryEmbedding>,
             .attributes = {"interleaved", "num_heads", "rotary_embedding_dim"},
             .check = RotaryEmbedding::Check,
             .checks_types = true,
             .make_for_lengths = Make<RotaryEmbedding>});
});

}  // namespace
}  // namespace mortise::aicore
