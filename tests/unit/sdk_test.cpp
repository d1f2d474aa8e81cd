// The SDK's helpers, where no store in the repository reaches them.
#include <catch2/catch_test_macros.hpp>
#include <deque>
#include <random>

#include "frontend/onnx_file.hpp"
#include "mortise/broadcast.hpp"
#include "mortise/pattern.hpp"
#include "mortise/window.hpp"
#include "onnx/defs/parser.h"
#include "ops/importer.hpp"
#include "registry/abi_node.hpp"

namespace mortise {
namespace {

// A graph in ONNX's text syntax, as a store is offered it. Its values have the types that it declares.
class Offer {
 public:
  explicit Offer(const std::string& graph) {
    host::onnx::ModelProto proto;
    REQUIRE(host::onnx::OnnxParser::Parse(proto, R"(<ir_version: 10, opset_import: ["": 21]>)" + graph).IsOK());
    model_ = host::LoadOnnxBytes(proto.SerializeAsString());
    for (host::Value& value : model_.values) {
      if (!value.type.is_known()) value.type = value.declared;
    }
    const std::unordered_set<host::ValueId> visible(model_.graph.outputs.begin(), model_.graph.outputs.end());
    for (const host::Node& node : model_.graph.nodes)
      list_.push_back(nodes_.emplace_back(model_, node, host::AbiNode::NoTypes(), &visible).get());
    graph_ = {sizeof graph_, list_.data(), list_.size()};
  }

  Node operator[](size_t position) const { return Node(list_.at(position)); }

  // The types of the nodes that match from the one at `first` on.
  std::string Matched(const Pattern& pattern, size_t first = 0) const {
    std::string types;
    for (const Node node : pattern(OfferedGraph(&graph_, nullptr), (*this)[first], nullptr))
      types += StrCat(types.empty() ? "" : " ", node.op_type());
    return types;
  }

 private:
  host::Model model_;
  std::deque<host::AbiNode> nodes_;
  std::vector<const MortiseNode*> list_;
  MortiseGraph graph_{};
};

Offer Chain(const std::string& body, const std::string& outputs = "y") {
  return Offer(StrCat("g (float[2,2] x, float[2,2] z) => (", outputs, ") {", body, "}"));
}

TEST_CASE("A pattern gives back optional parts until it hides nothing") {
  const Pattern pattern = Pattern("Neg").Then(Optional(Pattern("Abs"))).Then(Repeated(Pattern({"Relu", "Tanh"})));
  const std::string body = "a = Neg(x) b = Abs(a) c = Relu(b) y = Tanh(c)";
  CHECK(Chain(body).Matched(pattern) == "Neg Abs Relu Tanh");
  CHECK(Chain(body, "y, c").Matched(pattern) == "Neg Abs Relu");
  CHECK(Chain(body + " w = Exp(b)", "y, w").Matched(pattern) == "Neg Abs");
  CHECK(Chain("a = Neg(x) y = Tanh(a)").Matched(pattern) == "Neg Tanh");
  CHECK(Chain(body).Matched(pattern, 1).empty());
}

TEST_CASE("A chain enters a node by its first input, unless the node commutes") {
  const auto after_neg = [](const Pattern& next) { return Pattern("Neg").Then(next); };
  CHECK(Chain("a = Neg(x) y = Add(z, a)").Matched(after_neg(Pattern("Add"))) == "Neg Add");
  CHECK(Chain("a = Neg(x) y = Add(a, a)").Matched(after_neg(Pattern("Add"))).empty());
  CHECK(Chain("a = Neg(x) y = Sub(z, a)").Matched(after_neg(Pattern("Sub"))).empty());
  CHECK(Chain("a = Neg(x) y = Sub(z, a)").Matched(after_neg(Pattern("Sub").AtAnyInput())) == "Neg Sub");
}

TEST_CASE("A gate rejoins the value that it read") {
  const Pattern pattern = Pattern("Neg").Then(Pattern("Relu").Or(Pattern("Sigmoid").Then(Pattern("Mul").Rejoining())));
  CHECK(Chain("a = Neg(x) b = Sigmoid(a) y = Mul(a, b)").Matched(pattern) == "Neg Sigmoid Mul");
  CHECK(Chain("a = Neg(x) b = Sigmoid(a) y = Mul(z, b)").Matched(pattern).empty());
}

TEST_CASE("From takes in the maker of an input only if nothing else reads it") {
  const Pattern pattern = Pattern("MatMul").From(1, Optional(Pattern("Transpose"))).Then(Optional(Pattern("Relu")));
  const std::string body = "t = Transpose(z) a = MatMul(x, t) y = Relu(a)";
  CHECK(Chain(body).Matched(pattern, 1) == "MatMul Transpose Relu");
  CHECK(Chain(body, "y, t").Matched(pattern, 1) == "MatMul Relu");
}

TEST_CASE("The window of a ConvTranspose is that of the convolution which it transposes") {
  const Offer offer(R"(g (float[1,1,4] x, float[1,1,3] w) => (float[1,1,8] y) {
                         y = ConvTranspose <strides = [2], auto_pad = "SAME_LOWER"> (x, w) })");
  const WindowAxis axis = SlidingWindow(offer[0]).axes().at(0);
  CHECK(std::tie(axis.input, axis.output, axis.pad_begin, axis.pad_end) == std::tuple(8, 4, 1, 0));
}

TEST_CASE("Broadcast agrees with counting through the coordinates") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  for (int trial = 0; trial < 300; ++trial) {
    Shape result(random() % 5);
    for (int64_t& dim : result) dim = static_cast<int64_t>(1 + random() % 3);
    Shape operand(result.begin() + static_cast<ptrdiff_t>(random() % (result.size() + 1)), result.end());
    for (int64_t& dim : operand) dim = random() % 2 == 0 ? 1 : dim;
    const Broadcast<2> broadcast(result, {operand, result});
    size_t next = random() % broadcast.size();
    broadcast.ForEach(next, broadcast.size(), [&](size_t index, auto at) {
      size_t wanted = 0;
      for (size_t axis = 0; axis < operand.size(); ++axis) {
        const size_t inner = ElementCount(Dims(result).subspan(result.size() - operand.size() + axis + 1));
        wanted = wanted * operand[axis] + index / inner % operand[axis];
      }
      REQUIRE(std::tuple(index, at[0], at[1]) == std::tuple(next, wanted, next));
      ++next;
    });
    CHECK(next == broadcast.size());
  }
  CHECK_THROWS_AS(Broadcast<1>(Shape{2, 3}, {Dims(Shape{2})}), Error);
}

}  // namespace
}  // namespace mortise
