// Gemm, and MatMul with one right-hand matrix. The batch axes of the left side are then just more rows.
#include <algorithm>
#include <bit>

#include "chain.hpp"
#include "ops/ops.hpp"
#include "simd/copy.hpp"

namespace mortise::aicore {
namespace {

// A tied embedding table is too large for the host to fold, and packing it needs no transposed copy.
bool TransposesWeights(Node transpose, const Match& match) {
  const Value weights = transpose.Input(0);
  if (!weights.is_constant() || weights.rank() != 2 || weights.size() == 0) return false;
  if (PermutationOf(transpose) != Shape{1, 0}) return false;
  const Value left = match["head"].Input(0);
  return left != weights && left != transpose.Output(0);
}

bool StartsWithMatMul(Node /*node*/, const Match& match) { return match["head"].Is("MatMul"); }

bool HasWeightsToPack(Node head, const Match& match) { return match["transpose"] || HasFixedWeights(head); }

// A C that is not a plain bias takes the place of the residual.
bool HasRoomForResidual(Node /*add*/, const Match& match) {
  const Node head = match["head"];
  return !head.Input(2) || (head.FloatAttr("beta") == 1 && IsBiasOf(head, head.Input(2)));
}

const Pattern& GemmPattern() {
  static const Pattern pattern =
      Pattern({"Gemm", "MatMul"})
          .As("head")
          .From(1, Optional(Pattern("Transpose").As("transpose").If(StartsWithMatMul).OnlyWhen(TransposesWeights)))
          .OnlyWhen(HasWeightsToPack)
          .Then(Optional(BiasAdd().If(StartsWithMatMul)))
          .Then(Optional(ResidualAdd().OnlyWhen(HasRoomForResidual)))
          .Then(Optional(ActivationNodes()));
  return pattern;
}

// The layout of the right-hand operand as a matrix, after any transposition. A vector is taken as one column.
StridedMatrix RightMatrix(const Chain& chain) {
  const Value b = chain.weights;
  const size_t rows = b.dim(0);
  const size_t columns = b.rank() == 2 ? b.dim(1) : 1;
  if (chain.transpose || chain.head.IntAttr("transB", 0) != 0) return {nullptr, columns, rows, 1, columns};
  return {nullptr, rows, columns, columns, 1};
}

void PackScaled(const StridedMatrix& matrix, float alpha, const Microkernel& kernel, float* packed) {
  kernel.pack(matrix, packed);
  if (alpha == 1) return;
  Combine(Arithmetic::kMul, {packed}, {&alpha, true}, {}, packed, PackedSize(matrix.rows, matrix.columns));
}

// A Gemm with an alpha stays in float32. Alpha is multiplied into the packed weights, and in bfloat16 that would round
// them twice.
Encoding EncodingOf(Node head, const Settings& settings) {
  return head.FloatAttr("alpha", 1) == 1 ? settings.encoding : Encoding::kFloat32;
}

class Gemm final : public Operation {
 public:
  Gemm(const Chain& chain, const Settings& settings)
      : a_(chain.Operand(0)),
        b_(chain.Operand(1)),
        bias_(chain.bias),
        is_packed_(chain.transpose || HasFixedWeights(chain.head)),
        transposes_a_(chain.head.IntAttr("transA", 0) != 0),
        alpha_(chain.head.FloatAttr("alpha", 1)),
        beta_(chain.head.FloatAttr("beta", 1)),
        right_(RightMatrix(chain)),
        size_(SizeOfGemm(chain)),
        kernel_(KernelFor(EncodingOf(chain.head, settings), size_)),
        team_(Team::ForGemm(settings.threads, size_)),
        epilogue_(chain, kNd, settings.threads) {
    const Node head = chain.head;
    const Value y = head.Output(0);
    const Value c = head.Input(2);
    if (!c || beta_ == 0) return;
    if (!BroadcastsTo(c.dims(), y.dims())) Fail("C has shape ", c.dims(), ", which does not broadcast to ", y.dims());
    if (beta_ == 1 && IsBiasOf(head, c)) {
      bias_ = chain.Operand(2);
    } else {
      c_ = chain.Operand(2);
      scale_c_.emplace(Arithmetic::kMul, Activation(), y.dims(), kNd, StridesOf(c.dims()), Strides(), settings.threads);
    }
  }

  void Plan(const RunningParam& param) const override {
    param.input(b_).unread = is_packed_;
    epilogue_.Plan(param, scratch_size(), true);
    ReportEncoding(param, kernel_.encoding);
  }

  void Load(const std::vector<Value>& constants) override {
    if (is_packed_) packed_ = constants.at(0).data<float>();
  }

  void Run(const KernelContext& context) const override {
    epilogue_.Run(context, scratch_size(), [&](const Destination& to) {
      GemmArgs args{.rows = size_.rows,
                    .columns = right_.columns,
                    .depth = right_.rows,
                    .a = Left(context),
                    .a_stride = kernel_.TermsIn(left_stride()),
                    .packed_b = is_packed_ ? packed_ : PackRight(context),
                    .c = to.y,
                    .c_stride = right_.columns,
                    .bias = InputData(context, bias_),
                    .addend = to.addend,
                    .activation = to.activation,
                    .kernel = &kernel_,
                    .scratch = context.workspace_data<float>() + kernel_scratch_offset()};
      if (scale_c_) {  // Fusion gives such a Gemm no residual.
        scale_c_->Run(context.pool(), InputData(context, c_), &beta_, to.y);
        args.addend = to.y;
      }
      team_.RunGemm(context.pool(), args);
    });
  }

 private:
  bool packs_left() const { return kernel_.pack_left != nullptr; }
  // The workspace has the packed right side, the left side and the kernel's scratch memory. These count floats.
  size_t left_stride() const { return std::max(transposes_a_ ? right_.rows : 0, kernel_.DepthSize(right_.rows)); }
  size_t packing_size() const { return is_packed_ ? 0 : kernel_.PackedSize(right_.rows, right_.columns); }
  size_t kernel_scratch_offset() const {
    return RoundUp(packing_size() + (transposes_a_ || packs_left() ? size_.rows * left_stride() : 0), kCacheLineFloats);
  }
  size_t scratch_size() const { return kernel_scratch_offset() + team_.size() * kernel_.scratch_size; }

  const void* Left(const KernelContext& context) const {
    StridedMatrix left{InputData(context, a_), size_.rows, right_.rows, right_.rows, 1};
    if (!transposes_a_ && !packs_left()) return left.data;
    float* prepared = context.workspace_data<float>() + packing_size();
    if (transposes_a_) {
      CopyMatrix({left.data, size_.rows, right_.rows, 1, size_.rows}, prepared, left_stride());
      left.data = prepared;
      left.row_stride = left_stride();
    }
    if (!packs_left()) return prepared;
    team_.For(size_.rows * right_.rows)
        .ForRanges(context.pool(), size_.rows, [&](size_t begin, size_t end, size_t /*member*/) {
          kernel_.pack_left(left.Rows(begin, end - begin), prepared + begin * left_stride(),
                            kernel_.TermsIn(left_stride()));
        });
    return prepared;
  }

  const float* PackRight(const KernelContext& context) const {
    StridedMatrix right = right_;
    right.data = InputData(context, b_);
    auto* packed = context.workspace_data<float>();
    const size_t width = kernel_.nr;
    team_.ForRanges(context.pool(), DivideUp(right.columns, width), [&](size_t begin, size_t end, size_t /*member*/) {
      const size_t first = begin * width;
      PackScaled(right.Columns(first, std::min(end * width, right.columns) - first), alpha_, kernel_,
                 packed + first * kernel_.DepthSize(right.rows));
    });
    return packed;
  }

  size_t a_;
  size_t b_;
  size_t c_ = kNoInput;
  size_t bias_;
  bool is_packed_;
  bool transposes_a_;
  float alpha_;
  float beta_;
  StridedMatrix right_;
  GemmSize size_;
  const Microkernel& kernel_;
  Team team_;
  Epilogue epilogue_;
  std::optional<BinaryLoop> scale_c_;
  const float* packed_ = nullptr;
};

Status CheckGemm(Node node) {
  // From opset 29 on, A may have any rank.
  if (node.version() < 29 || node.IntAttr("transA") == 0 || node.Input(0).rank() == 2) return Ok();
  return Refuse("transA is set, and A is not known to be a matrix; only a matrix can be transposed");
}

void CompileGemm(Node node, const Settings& settings, const Writer& writer) {
  const Chain chain(node, GemmPattern());
  if (chain.transpose || HasFixedWeights(chain.head)) PackGemmWeights(chain, settings, writer);
}

std::unique_ptr<Operation> MakeGemm(Node node, const Settings& settings) {
  const Chain chain(node, GemmPattern());
  if (chain.head.Input(1).rank() > 2) return MakeBatchedGemm(node, settings);
  return std::make_unique<Gemm>(chain, settings);
}

const Registration kGemmRows([](Table& table) {
  table.Add({.type = "Gemm",
             .since = 7,
             .make = MakeGemm,
             .attributes = {"alpha", "beta", "transA", "transB"},
             .check = CheckGemm,
             .compile = CompileGemm});
  table.Add({.type = "MatMul", .since = 1, .make = MakeGemm, .compile = CompileGemm});
  table.AddGroup({.type = "FusedProduct", .make = MakeGemm, .compile = CompileGemm, .matcher = GemmPattern()});
});

}  // namespace

void RequestPackedMatrix(Value weights, StridedMatrix layout, float alpha, const Microkernel& kernel,
                         const Writer& writer) {
  const std::string key = StrCat("matrix ", weights.id(), " ", layout.row_stride, " ", layout.column_stride, " ",
                                 std::bit_cast<uint32_t>(alpha), " ", static_cast<int>(kernel.encoding));
  writer.RequestConstant(key, kernel.PackedSize(layout.rows, layout.columns) * sizeof(float), [&](void* memory) {
    layout.data = weights.data<float>();
    PackScaled(layout, alpha, kernel, static_cast<float*>(memory));
  });
}

GemmSize SizeOfGemm(const Chain& chain) {
  const Node head = chain.head;
  const Value a = head.Input(0);
  const StridedMatrix right = RightMatrix(chain);
  if (a.rank() == 0 || !std::cmp_equal(a.dim(head.IntAttr("transA", 0) != 0 ? 0 : -1), right.rows)) {
    Fail("shapes ", a.dims(), " and ", head.Input(1).dims(), " cannot be multiplied");
  }
  return {head.Output(0).size() / right.columns, right.columns, right.rows};
}

void PackGemmWeights(const Chain& chain, const Settings& settings, const Writer& writer) {
  const Node head = chain.head;
  RequestPackedMatrix(chain.weights, RightMatrix(chain), head.FloatAttr("alpha", 1),
                      KernelFor(EncodingOf(head, settings)), writer);
  writer.ReleaseInput(chain.Operand(1));
}

bool HasFixedWeights(Node node) {
  const Value weights = node.Input(1);
  const Value third = node.Input(2);
  // If the weights are another input of the node too, a group has one operand for both uses. It could not be released
  // after packing and still be read at launch.
  if (!weights.is_constant() || weights.size() == 0 || weights == node.Input(0) || weights == third) return false;
  return node.Is("Conv") ? !third || third.is_constant() : weights.rank() == 2;
}

}  // namespace mortise::aicore
