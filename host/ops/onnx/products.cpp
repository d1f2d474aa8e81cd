// Matrix products, attention and recurrent layers.
#include <cmath>
#include <ranges>

#include "ops/domains.hpp"

namespace mortise::host {
namespace {

bool MayBeNoMatrix(const Model& model, const Node& node) {
  const std::optional<Shape>& a = model[node.inputs[0]].type.shape;
  return !a || a->size() != 2;
}

constexpr std::string_view kHeadCounts[] = {"q_num_heads", "kv_num_heads"};

// Exporters count the heads even where a dimension gives them. libonnx then takes the inputs to have three dimensions.
bool HasAxisOfHeads(const ValueType& queries) { return queries.shape && queries.shape->size() == 4; }

void InferAttention(Inference& node) {
  for (const std::string_view name : kHeadCounts) {
    if (HasAxisOfHeads(*node.TypeOf(0))) node.HideAttribute(name);
  }
  node.ApplySchemaRule();
}

// The body hides a key by minus infinity in the mask's own type, which an integer cannot hold. So a mask that is added
// to the scores is first given their type.
void AdaptAttentionBody(BodyRequest& request) {
  constexpr size_t kMask = 3;
  const ValueType& queries = request.input_types[0];
  if (HasAxisOfHeads(queries)) request.hidden_attributes.assign_range(kHeadCounts);
  if (request.input_types.size() <= kMask) return;
  ValueType& mask = request.input_types[kMask];
  if (mask.is_known() && mask.data_type != DataType::kBool) mask.data_type = queries.data_type;
}

// The axis that the letter at `position` of an Einsum's term stands for. Those after an ellipsis count from the end.
size_t AxisOfLetter(std::string_view term, size_t position, size_t rank) {
  return position < term.find('.') ? position : rank - (term.size() - position);
}

// libonnx's rule takes each label's size from the first operand that has it, though a 1 there broadcasts.
void InferEinsum(Inference& node) {
  node.ApplySchemaRule();
  std::string equation(node.op().String("equation"));
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  if (arrow == std::string::npos || !node.outputs[0].shape) return;
  Shape& output = *node.outputs[0].shape;
  const std::string result = equation.substr(arrow + 2);
  equation.resize(arrow);
  for (const auto& [input, letters] : std::views::split(equation, ',') | std::views::enumerate) {
    const std::string_view term(letters);
    const Shape* shape = node.ShapeOf(input);
    for (size_t i = 0; shape != nullptr && i < term.size(); ++i) {
      if (term[i] == '.' || !result.contains(term[i])) continue;
      const size_t from = AxisOfLetter(term, i, shape->size());
      const size_t to = AxisOfLetter(result, result.find(term[i]), output.size());
      if (from < shape->size() && to < output.size() && output[to] == 1) output[to] = (*shape)[from];
    }
  }
}

WorkPerElement MatMulWork(const OperandSizes& sizes) { return {.products = sizes.Dim(0, -1)}; }

WorkPerElement GemmWork(const OperandSizes& sizes) {
  return {.products = sizes.Dim(1, sizes.op().Int("transB", 0) != 0 ? 1 : 0)};
}

WorkPerElement AttentionWork(const OperandSizes& sizes) { return {.products = 2 * sizes.Dim(1, -2)}; }

WorkPerElement EinsumWork(const OperandSizes& sizes) {
  return {.products = std::sqrt(sizes.Input(0) * sizes.Input(1) / sizes.Output())};
}

WorkPerElement RecurrentWork(const OperandSizes& sizes) {
  const double gates = sizes.Dim(1, 1) / sizes.Dim(2, 2);
  return {.products = gates * (sizes.Dim(1, 2) + sizes.Dim(2, 2))};
}

Recipe ProductCases(std::vector<std::string_view> nodes) {
  return {.nodes = std::move(nodes), .sizes = "A=2, B=6, M=3, N=5, K=7", .spreads_nan = true};
}

// The last two forms are new in opset 29.
Recipe GemmCases() {
  return {.nodes = {"| T[P,Q] cT[R,S]/K cT[N]", "| T[P,Q] cT[R,S]/K T[M,N]", "| T[P,Q] cT[R,S]/K cT[M,1]",
                    "| T[P,Q] cT[R,S]/K cT[1,N]", "| T[P,Q] cT[R,S]/K cT[]", "| T[P,Q] cT[R,S]/K cT[1]",
                    "| T[M,0] cT[0,N] cT[N]", "| T[0,K] cT[R,S]/K cT[N]", "| T[2,P,Q] cT[R,S]/K T[M,1]",
                    "| T[K] cT[R,S]/K cT[N]"},
          .sizes = "M=3, N=5, K=7",
          .settings = {"P=M, Q=K; transA=1, P=K, Q=M", "R=K, S=N; transB=1, R=N, S=K", "; alpha=0.5; alpha=-1.75",
                       "; beta=0.0; beta=-0.75; beta=2.0"},
          .spreads_nan = true};
}

// G is the number of gates, which the first setting gives. The recurrent weights are small, so that errors die down.
Recipe RecurrentCases(std::string_view gates, std::vector<std::string_view> nodes) {
  return {.nodes = std::move(nodes),
          .sizes = "L=4, N=2, I=5, H=3",
          .settings = {gates, R"(D=1; direction="reverse", D=1; direction="bidirectional", D=2)", "; clip=1.5",
                       "P=L, Q=N, R=D, S=N; layout=1, P=N, Q=L, R=N, S=D"}};
}

constexpr std::string_view kRecurrentNode =
    "| T[P,Q,I] cT[D,G*H,I]/16*I cT[D,G*H,H]/16*H cT[D,2*G*H]/4 _ T[R,S,H]/4 | 2";

}  // namespace

OpDefs ProductOps() {
  using enum Trait;
  return {
      Def("Attention")
          .Infer(InferAttention)
          .AdaptBody(AdaptAttentionBody)
          .Bounds(bounds::Attention)
          .Work(AttentionWork),
      Def("Det").Bounds(bounds::GrowsWithFirstInput).Cases({.nodes = {"| T[2,2]", "| T[3,2,2]"}, .keeps_sizes = true}),
      Def("Einsum")
          .Infer(InferEinsum)
          .Bounds(bounds::Einsum)
          .Work(EinsumWork)
          .Cases({{"equation=\"ij,jk->ik\" | T[3,7] T[7,5]", "equation=\"...ii->...i\" | T[2,3,3]"}}),
      Def("Gemm")
          .Gains({29, "an A that may be no matrix", MayBeNoMatrix})
          .Bounds(bounds::Gemm)
          .Work(GemmWork)
          .Cases(GemmCases()),
      Def("GroupedMatMul")
          .Bounds(bounds::GrowsWithInputs)
          .Work(MatMulWork)
          .Cases({{"| T[5,7] cT[3,7,4] i64[5,2]<3", "transB=1 | T[5,7] T[3,4,7] i32[5,1]<3 T[3,4]",
                   "| T[0,7] cT[3,7,4] i64[0,2]<3"}}),
      Def("GRU")
          .Bounds(bounds::GrowsWithFirstInput)
          .Work(RecurrentWork)
          .Cases(RecurrentCases("hidden_size=H, G=3", {kRecurrentNode})),
      Def("LinearAttention").Bounds(bounds::GrowsWithInputs),
      Def("LSTM")
          .Bounds(bounds::GrowsWithFirstInput)
          .Work(RecurrentWork)
          .Cases(RecurrentCases(
              "hidden_size=H, G=4",
              {kRecurrentNode,
               "| T[P,Q,I] cT[D,G*H,I]/16*I cT[D,G*H,H]/16*H cT[D,2*G*H]/4 _ T[R,S,H]/4 T[R,S,H]/4 cT[D,3*H]/64 | 3"})),
      Def("MatMul")
          .Bounds(bounds::MatMul)
          .Work(MatMulWork)
          .Cases(ProductCases({"| T[M,K] cT[K,N]/K", "| T[A,M,K] cT[K,N]/K", "| T[A,M,K] T[A,K,N]/K",
                               "| T[M,K] T[A,K,N]/K", "| T[A,1,M,K] T[B,K,N]/K", "| T[A,B,M,K] T[A,1,K,N]/K",
                               "| T[A,B,M,K] T[A,B,K,N]/K", "| T[2,A,1,M,K] T[A,3,K,N]/K", "| T[K] T[A,K,N]/K",
                               "| T[K] cT[K,N]/K", "| T[A,M,K] cT[K]/K", "| T[K] T[K]/K", "| T[0,K] cT[K,N]",
                               "| T[M,0] T[0,N]"})),
      Def("MatMulInteger")
          .Bounds(bounds::MatMul)
          .Work(MatMulWork)
          .Cases(ProductCases({"| T[M,K]! ci8[K,N]! T(110) i8(3)", "| T[A,M,K]! cT[K,N]! T[]! cT[N]!",
                               "| T[A,1,M,K]! T[B,K,N]! T(110) T(3)", "| T[M,K]! cT[K,N]! T[M]! T(3)",
                               "| T[K]! cT[K,N]!", "| T[0,K] cT[K,N]", "| T[M,0] T[0,N]"})),
      Def("QLinearMatMul")
          .Is(kQuantizes)
          .Bounds(bounds::QLinearMatMul)
          .Work(MatMulWork)
          .Cases(ProductCases({"| T[M,K]! f32(0.05) T(110) ci8[K,N]! cf32[]+/K i8(0) f32(7) T(60)",
                               "| T[A,M,K]! f32(0.05) T(110) ci8[K,N]! cf32[N]+/K ci8[N] f32(7) T(60)",
                               "| T[A,1,M,K]! f32(0.05) T(110) T[B,K,N]! cf32[]+/K T(120) f32(13) T(60)"})),
      Def("RNN")
          .Bounds(bounds::GrowsWithFirstInput)
          .Work(RecurrentWork)
          .Cases(RecurrentCases("hidden_size=H, G=1", {kRecurrentNode})),
      // Its body cannot reshape an empty sequence.
      Def("RotaryEmbedding").Is(kUnsoundBody).Bounds(bounds::SameShape),
  };
}

}  // namespace mortise::host
