// MatMulInteger with constant weights.
#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "chain.hpp"
#include "int8/operands.hpp"
#include "ops/ops.hpp"
#include "simd/copy.hpp"
#include "simd/quantize.hpp"

namespace mortise::aicore {
namespace {

bool ScalesColumns(Node mul, const Match& match) {
  const Value scale = match.OtherInput(mul);
  const bool is_single = scale.has_static_shape() && scale.rank() <= 1 && scale.size() == 1;
  return is_single || IsBiasOf(match["head"], scale);
}

const Pattern& IntegerGemmPattern() {
  static const Pattern pattern = Pattern("MatMulInteger")
                                     .As("head")
                                     .Then(Optional(CastOfSums()
                                                        .Then(Pattern("Mul").As("scale").OnlyWhen(ScalesColumns))
                                                        .Then(Optional(BiasAdd()))
                                                        .Then(Optional(ResidualAdd()))
                                                        .Then(Optional(ActivationNodes()))));
  return pattern;
}

// An element of an 8-bit tensor, less 128 if it is unsigned. An absent zero point is 0.
int32_t AsSigned(DataType type, Value value, size_t index) {
  if (type == DataType::kInt8) return value ? value.data<int8_t>()[index] : 0;
  return (value ? value.data<uint8_t>()[index] : 0) - 128;
}

// AsSigned for all the weights. Their type and address are looked up once, and not for each.
class SignedWeights {
 public:
  explicit SignedWeights(Value b) : bytes_(b.data<uint8_t>()), flip_(b.type() == DataType::kInt8 ? 0 : 0x80) {}
  int8_t operator[](size_t index) const { return static_cast<int8_t>(bytes_[index] ^ flip_); }

 private:
  const uint8_t* bytes_;
  uint8_t flip_;
};

Encoding EncodingFor(Value b) {
  if (IsAvailable(Encoding::kInt8)) return Encoding::kInt8;
  const auto is_small = [weights = SignedWeights(b)](size_t index) { return std::abs(weights[index]) <= kLargestInt7; };
  const bool suits_int7 =
      IsAvailable(Encoding::kInt7) && std::ranges::all_of(std::views::iota(size_t{0}, b.size()), is_small);
  return suits_int7 ? Encoding::kInt7 : Encoding::kInt16;
}

template <class Term>
void PackIntegers(Value b, const Microkernel& kernel, char* panels) {
  constexpr size_t kTerms = kWordSize / sizeof(Term);
  const size_t depth = b.dim(0);
  const SignedWeights weights(b);
  const size_t columns = b.dim(1);
  for (size_t first = 0; first < columns; first += kernel.nr) {
    const size_t count = std::min(kernel.nr, columns - first);
    const size_t width = RoundUp(count, kernel.lanes);
    auto* panel = reinterpret_cast<Term*>(panels + first * kernel.DepthBytes(depth));
    std::fill_n(panel, RoundUp(depth, kernel.kr) * width, 0);
    for (size_t row = 0; row < depth; ++row) {
      Term* to = panel + row / kTerms * kTerms * width + row % kTerms;
      for (size_t i = 0; i < count; ++i) {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): the weights are numbers, and keep their sign.
        to[i * kTerms] = static_cast<Term>(weights[row * columns + first + i]);
      }
    }
  }
}

// Writes the zero point of each column and then the sum of each column: b_zeros and b_sums of GemmQuantization.
void DescribeColumns(Value b, Value zero_point, int32_t* zeros) {
  const size_t columns = b.dim(1);
  int32_t* sums = zeros + columns;
  for (size_t i = 0; i < columns; ++i) {
    zeros[i] = AsSigned(b.type(), zero_point, zero_point && zero_point.size() > 1 ? i : 0);
    sums[i] = 0;
  }
  const SignedWeights weights(b);
  for (size_t at = 0, size = b.size(); at < size; at += columns) {
    for (size_t i = 0; i < columns; ++i) sums[i] += weights[at + i] - zeros[i];
  }
}

class IntegerGemm final : public Operation {
 public:
  IntegerGemm(const Chain& chain, const Settings& settings)
      : chain_(chain),
        a_(chain.Operand(0)),
        a_zero_(chain.Operand(2)),
        a_type_(chain.head.Input(0).type()),
        terms_(chain.weights.dim(0)),
        columns_(chain.weights.dim(1)),
        rows_(chain.head.Output(0).size() / columns_),
        scale_repeats_(chain.scale != kNoInput && chain.node.Input(chain.scale).size() == 1),
        team_(settings.threads, std::max(rows_, kElementWork) * CountWords(Encoding::kInt8, terms_) * columns_),
        epilogue_(chain, kNd, settings.threads) {
    const Value a = chain.head.Input(0);
    if (a.rank() == 0 || !std::cmp_equal(a.dim(-1), terms_)) {
      Fail("shapes ", a.dims(), " and ", chain.weights.dims(), " cannot be multiplied");
    }
  }

  void Plan(const RunningParam& param) const override {
    param.input(chain_.Operand(1)).unread = 1;
    epilogue_.Plan(param, scratch_size(), false);
  }

  void Load(const std::vector<Value>& constants) override {
    packed_ = constants.at(0).data<uint8_t>();
    b_zeros_ = constants.at(1).data<int32_t>();
    kernel_ = &KernelFor(*constants.at(2).data<Encoding>());
    is_symmetric_ = std::all_of(b_zeros_, b_zeros_ + columns_, [](int32_t zero) { return zero == 0; });
  }

  void Run(const KernelContext& context) const override {
    GemmArgs args{.rows = rows_,
                  .columns = columns_,
                  .depth = terms_,
                  .a_stride = RoundUp(terms_, kernel_->kr),
                  .packed_b = packed_,
                  .c_stride = columns_,
                  .bias = InputData(context, chain_.bias),
                  .kernel = kernel_,
                  .quantization = {.a_zero = AsSigned(a_type_, context.Input(a_zero_), 0) + 128,
                                   .b_zeros = b_zeros_,
                                   .b_sums = b_zeros_ + columns_,
                                   .scales = {InputData(context, chain_.scale), scale_repeats_}}};
    EncodeLeft(context, args);
    epilogue_.Run(context, scratch_size(), [&](const Destination& to) {
      args.c = to.y;
      args.addend = to.addend;
      args.activation = to.activation;
      team_.RunGemm(context.pool(), args);
    });
  }

 private:
  // Sized for the widest encoding. The actual one depends on the weights' values, and is not known until Load.
  size_t scratch_size() const {
    size_t row_size = 0;
    for (const Microkernel& kernel : Microkernels()) {
      if (IsInteger(kernel.encoding)) row_size = std::max(row_size, kernel.DepthSize(terms_));
    }
    return rows_ * (row_size + 1);
  }

  void EncodeLeft(const KernelContext& context, GemmArgs& args) const {
    const auto* bytes = context.Input(a_).data<uint8_t>();
    const bool is_signed = a_type_ == DataType::kInt8;
    const size_t row_size = kernel_->DepthBytes(terms_);
    auto* terms = context.workspace_data<uint8_t>();
    auto* sums = reinterpret_cast<int32_t*>(terms + rows_ * row_size);
    team_.For(rows_ * terms_).ForRanges(context.pool(), rows_, [&](size_t begin, size_t end, size_t /*member*/) {
      for (size_t row = begin; row < end; ++row) {
        sums[row] = EncodeBytes(bytes + row * terms_, is_signed, terms_, kernel_->encoding, terms + row * row_size);
      }
    });
    args.a = terms;
    args.quantization.a_sums = is_symmetric_ ? nullptr : sums;
  }

  Chain chain_;
  size_t a_;
  size_t a_zero_;
  DataType a_type_;
  size_t terms_;
  size_t columns_;
  size_t rows_;
  bool scale_repeats_;
  Team team_;
  Epilogue epilogue_;
  const Microkernel* kernel_ = nullptr;
  const uint8_t* packed_ = nullptr;
  const int32_t* b_zeros_ = nullptr;
  bool is_symmetric_ = false;
};

Status CheckIntegerGemm(Node node) {
  const Value b = node.Input(1);
  if (!b.is_constant() || b.rank() != 2 || b.size() == 0 || b == node.Input(0)) {
    return Refuse("B is not a matrix of constant weights; only that is implemented");
  }
  if (const Value zero = node.Input(2); zero && (!zero.has_static_shape() || zero.size() != 1)) {
    return Refuse("A's zero point has shape ", zero.dims(), "; only a single one is implemented");
  }
  if (const Value zero = node.Input(3); zero && (!zero.is_constant() || (zero.size() != 1 && !IsBiasOf(node, zero)))) {
    return Refuse("B's zero point is neither one constant nor one for each column; only those are implemented");
  }
  return Ok();
}

void CompileIntegerGemm(Node node, const Settings& /*settings*/, const Writer& writer) {
  const Chain chain(node, IntegerGemmPattern());
  const Value b = chain.weights;
  const Value zero_point = chain.head.Input(3);
  const Encoding encoding = EncodingFor(b);
  const Microkernel& kernel = KernelFor(encoding);
  writer.RequestConstant(StrCat("integers ", b.id()), kernel.PackedSize(b.dim(0), b.dim(1)) * sizeof(float),
                         [&](void* memory) {
                           const auto pack = kernel.term_size() == 2 ? PackIntegers<int16_t> : PackIntegers<int8_t>;
                           pack(b, kernel, static_cast<char*>(memory));
                         });
  writer.RequestConstant(StrCat("columns ", b.id(), " ", zero_point ? StrCat(zero_point.id()) : "none"),
                         2 * b.dim(1) * sizeof(int32_t),
                         [&](void* memory) { DescribeColumns(b, zero_point, static_cast<int32_t*>(memory)); });
  writer.RequestConstant(StrCat("encoding ", b.id()), sizeof encoding,
                         [&](void* memory) { *static_cast<Encoding*>(memory) = encoding; });
  writer.ReleaseInput(chain.Operand(1));
}

std::unique_ptr<Operation> MakeIntegerGemm(Node node, const Settings& settings) {
  return std::make_unique<IntegerGemm>(Chain(node, IntegerGemmPattern()), settings);
}

const Registration kIntegerGemmRows([](Table& table) {
  table.Add({.type = "MatMulInteger",
             .since = 10,
             .make = MakeIntegerGemm,
             .check = CheckIntegerGemm,
             .compile = CompileIntegerGemm,
             .checks_types = true});
  table.AddGroup({.type = "FusedIntegerProduct",
                  .make = MakeIntegerGemm,
                  .compile = CompileIntegerGemm,
                  .matcher = WithIntegerTails(IntegerGemmPattern())});
});

}  // namespace
}  // namespace mortise::aicore
