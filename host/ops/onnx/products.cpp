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

}  // namespace

OpDefs ProductOps() {
  using enum Trait;
  const Recipe matmul{{"| T[3,7] T[7,5]", "| T[3,7] cT[7,19]", "| T[7] T[7]", "| T[7] cT[7,5]", "| T[3,7] T[7]",
                       "| T[2,3,7] cT[7,5]", "| T[2,1,3,7] T[4,7,5]", "| T[1,2,2,3,4] T[2,1,1,4,3]", "| T[0,7] T[7,5]",
                       "| T[3,0] T[0,5]", "| T[1,1] T[1,1]", "| T[65,97] cT[97,67]"}};
  return {
      Def("Attention")
          .Infer(InferAttention)
          .AdaptBody(AdaptAttentionBody)
          .Bounds(bounds::GrowsWithInputs)
          .Work(AttentionWork),
      Def("Det").Bounds(bounds::GrowsWithFirstInput).Cases({{"| T[2,2]", "| T[3,2,2]"}}),
      Def("Einsum")
          .Infer(InferEinsum)
          .Bounds(bounds::Einsum)
          .Work(EinsumWork)
          .Cases({{"equation=\"ij,jk->ik\" | T[3,7] T[7,5]", "equation=\"...ii->...i\" | T[2,3,3]"}}),
      Def("Gemm")
          .Gains({29, "an A that may be no matrix", MayBeNoMatrix})
          .Bounds(bounds::Gemm)
          .Work(GemmWork)
          .Cases({{"| T[3,7] T[7,5] T[3,5]", "| T[7,7] T[7,7] T[7]", "| T[7,7] cT[7,7] cT[7,1]",
                   "transB=1 | T[3,7] cT[19,7] cT[19]", "transA=1, alpha=0.5, beta=2.0 | T[7,3] cT[7,5] T[]",
                   "| T[3,7] T[7,5]", "| T[3,0] T[0,5] T[5]", "| T[65,97] cT[97,67] cT[67]",
                   "| T[2,3,7] cT[7,5] T[3,1]", "| T[7] cT[7,5] cT[5]", "transA=1 | T[2,7,3] cT[7,5]"}}),
      Def("GroupedMatMul")
          .Bounds(bounds::GrowsWithInputs)
          .Work(MatMulWork)
          .Cases({{"| T[5,7] cT[3,7,4] i64[5,2]<3", "transB=1 | T[5,7] T[3,4,7] i32[5,1]<3 T[3,4]",
                   "| T[0,7] cT[3,7,4] i64[0,2]<3"}}),
      Def("GRU")
          .Bounds(bounds::GrowsWithFirstInput)
          .Work(RecurrentWork)
          .Cases({{"hidden_size=3 | T[4,2,5] cT[1,9,5] cT[1,9,3] | 2"}}),
      Def("LinearAttention").Bounds(bounds::GrowsWithInputs),
      Def("LSTM")
          .Bounds(bounds::GrowsWithFirstInput)
          .Work(RecurrentWork)
          .Cases({{"hidden_size=3 | T[4,2,5] cT[1,12,5] cT[1,12,3] | 3"}}),
      Def("MatMul").Bounds(bounds::MatMul).Work(MatMulWork).Cases(matmul),
      Def("MatMulInteger").Bounds(bounds::MatMul).Work(MatMulWork).Cases(matmul),
      Def("QLinearMatMul")
          .Is(kQuantizes)
          .Bounds(bounds::QLinearMatMul)
          .Work(MatMulWork)
          .Cases({{"| T[3,7] f32(0.5) T(1) cT[7,5] f32(0.25) T(2) f32(0.125) T(3)"}}),
      Def("RNN")
          .Bounds(bounds::GrowsWithFirstInput)
          .Work(RecurrentWork)
          .Cases({{"hidden_size=3 | T[4,2,5] cT[1,3,5] cT[1,3,3] | 2"}}),
      Def("RotaryEmbedding").Bounds(bounds::SameShape),
  };
}

}  // namespace mortise::host
