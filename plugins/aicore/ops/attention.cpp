// softmax(q * k * scale + mask) * v as one task. Transposes around it become strides, and the scores of a few queries
// at a time stay in cache.
#include <algorithm>
#include <cmath>
#include <utility>

#include "fusion.hpp"
#include "ops/matrices.hpp"
#include "ops/ops.hpp"
#include "simd/rows.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

constexpr size_t kQueriesAtOnce = 48;

struct Operand {
  size_t position = kNoInput;
  Matrices matrices{Dims()};
};

// Reads a group that MatchAttention claimed, from its last node backwards.
class AttentionParts {
 public:
  explicit AttentionParts(Node group) : group_(group), members_(group.Members()) {
    Node last = members_.back();
    y = Matrices(last.Output(0).dims());
    if (last.Is("Transpose")) {
      const Shape permutation = PermutationOf(last);
      Shape inverse(permutation.size());
      for (size_t axis = 0; axis < inverse.size(); ++axis) inverse[permutation[axis]] = axis;
      y = y.Transposed(inverse);
      last = Producer(last.Input(0));
    }
    v = Trace(last.Input(1));
    Node softmax = Producer(last.Input(0));
    options.zero_if_nan = softmax.Is("Where");
    if (options.zero_if_nan) softmax = Producer(softmax.Input(2));
    Value scores = softmax.Input(0);
    if (const Node add = Producer(scores); add.Is("Add")) {
      scores = add.Input(Producer(add.Input(0)) ? 0 : 1);
      mask = Trace(OtherInput(add, scores));
    }
    const Node first = Producer(Unscaled(scores));
    const double of_scores = std::exchange(factors_, 1);
    q = Trace(first.Input(0));
    k = Trace(first.Input(1));
    PlaceFactors(factors_, of_scores);
    CheckShapes(first, softmax, last);
  }

  Operand q;
  Operand k;
  Operand v;
  Operand mask;
  Matrices y{Dims()};
  float operand_scale = 1;  // Applied to the queries or the keys, before their product.
  SoftmaxOptions options;

 private:
  Node Producer(Value value) const {
    const auto found = std::ranges::find(members_, value, [](Node member) { return member.Output(0); });
    return found == members_.end() ? Node() : *found;
  }

  // Moves the scalar factors of `value` into factors_.
  Value Unscaled(Value value) {
    const Node node = Producer(value);
    if (!node || !(node.Is("Mul") || node.Is("Div"))) return value;
    const size_t scalar = IsScalarConstant(node.Input(1)) ? 1 : 0;
    const double factor = *node.Input(scalar).data<float>();
    factors_ *= node.Is("Mul") ? factor : 1 / factor;
    return Unscaled(node.Input(1 - scalar));
  }

  Operand Trace(Value value) {
    value = Unscaled(value);
    const Node transpose = Producer(value);
    if (!transpose) return {group_.FindInput(value).value(), Matrices(value.dims())};
    const Operand source = Trace(transpose.Input(0));
    return {source.position, source.matrices.Transposed(PermutationOf(transpose))};
  }

  // A factor that shrinks the queries or keys may be all that keeps their product finite, so it stays before it.
  void PlaceFactors(double of_operands, double of_scores) {
    const bool shrinks = std::abs(of_operands) < 1;
    operand_scale = static_cast<float>(shrinks ? of_operands : 1);
    options.scale = static_cast<float>(shrinks ? of_scores : of_scores * of_operands);
    // The factors are applied elsewhere than the model has them. One far from 1 could then make an operand underflow,
    // or magnify a product that has underflowed until its lost digits matter.
    const auto is_ordinary = [](float factor) { return std::abs(factor) > 0x1p-20F && std::abs(factor) < 0x1p20F; };
    if (!is_ordinary(operand_scale) || !is_ordinary(options.scale)) {
      ThrowIfFailed(Refuse("the operands are scaled by ", of_operands, " and the scores by ", of_scores,
                           "; only factors from 2^-20 to 2^20 are implemented"));
    }
  }

  // Fusion claims a group even if its ranks are unknown, so they are checked here, where they are known.
  static void CheckShapes(Node first, Node softmax, Node last) {
    const Value scores = first.Output(0);
    const Value weights = softmax.Output(0);
    const int64_t axis = softmax.IntAttr("axis");
    if (std::min({first.Input(0).rank(), first.Input(1).rank(), last.Input(1).rank()}) < 2 ||
        (axis != -1 && axis != weights.rank() - 1) || weights.dim(-1) != scores.dim(-1) ||
        weights.dim(-2) != scores.dim(-2)) {
      ThrowIfFailed(Refuse("scores of shape ", scores.dims(), " become ", weights.dims(),
                           " and are normalised on axis ", axis,
                           "; only whole matrices, normalised by rows, are implemented"));
    }
  }

  Node group_;
  std::vector<Node> members_;
  double factors_ = 1;
};

class Attention final : public Operation {
 public:
  Attention(Node node, const Settings& settings)
      : parts_(node),
        queries_(parts_.y.rows()),
        keys_(parts_.k.matrices.columns()),
        packs_(queries_ > kMostUnpackedRows || !IsContiguousOneWay(parts_.k) || !IsContiguousOneWay(parts_.v)),
        kernel_(KernelFor(packs_ ? settings.encoding : Encoding::kFloat32)),
        packed_k_size_(PackedSize(parts_.k.matrices.rows(), keys_)),
        packed_v_size_(kernel_.PackedSize(keys_, parts_.y.columns())),
        scores_stride_(RoundUp(keys_, kCacheLineFloats)),
        scratch_size_(RoundUp(packed_k_size_ + packed_v_size_ + kQueriesAtOnce * scores_stride_, kCacheLineFloats)),
        heads_(parts_.y.batch(), kNd,
               {parts_.q.matrices.batch_strides(), parts_.k.matrices.batch_strides(), parts_.v.matrices.batch_strides(),
                parts_.mask.matrices.batch_strides(), parts_.y.batch_strides()}),
        team_(settings.threads, heads_.size() * std::max(queries_, kElementWork) * (packed_k_size_ + packed_v_size_)) {}

  void Plan(const RunningParam& param) const override {
    param.SetWorkspace(team_.size() * scratch_size_ * sizeof(float));
    ReportEncoding(param, kernel_.encoding);
  }

  void Run(const KernelContext& context) const override {
    // Each part of a head packs its keys and values again, so heads are cut only if they are too few.
    const size_t parts = std::min(DivideUp(team_.pieces(), heads_.size()), DivideUp(queries_, kQueriesAtOnce));
    team_.ForEach(context.pool(), heads_.size() * parts, [&](size_t item, size_t member) {
      const size_t part = item % parts;
      Attend(context, heads_.At(item / parts), queries_ * part / parts, queries_ * (part + 1) / parts,
             context.workspace_data<float>() + member * scratch_size_);
    });
  }

 private:
  void Attend(const KernelContext& context, const Walk::Offsets& head, size_t begin, size_t end, float* scratch) const {
    const auto matrix = [&](const Operand& operand, size_t index) {
      return operand.matrices.At(InputData(context, operand.position) + head[index]);
    };
    const StridedMatrix q = matrix(parts_.q, 0);
    const StridedMatrix mask = matrix(parts_.mask, 3);
    float* const y = OutputData(context) + head[4];
    const size_t y_stride = parts_.y.row_stride();
    const StridedMatrix k = matrix(parts_.k, 1);
    const StridedMatrix v = matrix(parts_.v, 2);
    float* const packed_k = scratch;
    float* const packed_v = packed_k + packed_k_size_;
    float* const scores = packed_v + packed_v_size_;
    const auto weigh = [&](size_t first, size_t count) {
      SoftmaxOptions options = parts_.options;
      options.mask = {mask.Rows(first, count).data, mask.column_stride == 0, mask.row_stride};
      SoftmaxOfRows(scores, scores, count, keys_, scores_stride_, options);
    };
    if (!packs_) {
      for (size_t query = begin; query < end; ++query) {
        // The keys are not packed on this path, so their scratch memory holds the scaled query.
        if (keys_ > 0) ScaleOperand(q.Rows(query, 1).data, packed_k, q.columns);
        RunGemv(packed_k, k, scores);
        weigh(query, 1);
        RunGemv(scores, v, y + query * y_stride);
      }
      return;
    }

    Pack(k, packed_k);
    if (parts_.operand_scale != 1) ScaleOperand(packed_k, packed_k, packed_k_size_);
    kernel_.pack(v, packed_v);
    const size_t step = EvenShare(end - begin, kQueriesAtOnce, Float32Kernel().mr);
    for (size_t first = begin; first < end; first += step) {
      const size_t count = std::min(step, end - first);
      RunGemm({count, keys_, q.columns, q.Rows(first, count).data, q.row_stride, packed_k, scores, scores_stride_});
      weigh(first, count);
      const size_t stride = kernel_.TermsIn(scores_stride_);
      if (kernel_.pack_left != nullptr) kernel_.pack_left({scores, count, keys_, scores_stride_, 1}, scores, stride);
      RunGemm({.rows = count,
               .columns = v.columns,
               .depth = keys_,
               .a = scores,
               .a_stride = stride,
               .packed_b = packed_v,
               .c = y + first * y_stride,
               .c_stride = y_stride,
               .kernel = &kernel_});
    }
  }

  void ScaleOperand(const float* from, float* to, size_t count) const {
    Combine(Arithmetic::kMul, {from}, {&parts_.operand_scale, true}, {}, to, count);
  }

  static bool IsContiguousOneWay(const Operand& operand) {
    const Matrices& matrices = operand.matrices;
    return std::min(matrices.row_stride(), matrices.column_stride()) <= 1;
  }

  AttentionParts parts_;
  size_t queries_;
  size_t keys_;
  bool packs_;
  // For the second GEMM only. The first is always float32, since Softmax would magnify the errors of rounded queries
  // and keys.
  const Microkernel& kernel_;
  size_t packed_k_size_;
  size_t packed_v_size_;
  size_t scores_stride_;
  size_t scratch_size_;
  Walk heads_;
  Team team_;
};

const Registration kAttentionRows([](Table& table) {
  table.AddGroup(
      {.type = "Attention", .make = Make<Attention>, .matcher = MatchAttention, .turn = Turn::kWholeOperator});
});

}  // namespace
}  // namespace mortise::aicore
