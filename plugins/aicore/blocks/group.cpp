#include "blocks/group.hpp"

#include <algorithm>
#include <string>

#include "int8/operands.hpp"
#include "mortise/pattern.hpp"

namespace mortise::aicore {
namespace {

// A product has the parts "NAME", "NAME weights" and "NAME transpose".
BlockSource SourceOf(const Match& match, const std::string& name) {
  const Node dequantize = match[name + " weights"];
  return dequantize ? DequantizedWeights(dequantize, static_cast<bool>(match[name + " transpose"]))
                    : NBitWeights(match[name]);
}

bool MayRound(Node product) {
  constexpr int64_t kInt8Level = 4;
  return product.IntAttr("accuracy_level", 0) == kInt8Level;
}

Pattern ProductNamed(const std::string& name) {
  const auto swaps_axes = [](Node node, const Match& /*match*/) {
    return node.IntsAttr("perm").empty() || node.IntsAttr("perm")[0] == 1;
  };
  const auto is_by_blocks = [name](Node node, const Match& match) {
    return DequantizesByBlocks(node, static_cast<bool>(match[name + " transpose"]));
  };
  const Pattern weights = Optional(Pattern("Transpose").As(name + " transpose").If(swaps_axes))
                              .Then(Pattern("DequantizeLinear").As(name + " weights").OnlyWhen(is_by_blocks));
  return Pattern("MatMulNBits", kOrtDomain).As(name).Or(Pattern("MatMul").As(name).From(1, weights));
}

// The two products then share their activations, rounded or not, and their results have one shape.
bool IsTwinOfHead(Node /*mul*/, const Match& match) {
  const BlockSource head = SourceOf(match, "head");
  const BlockSource second = SourceOf(match, "second");
  return match["head"].Input(0) == match["second"].Input(0) && MayRound(match["head"]) == MayRound(match["second"]) &&
         head.columns == second.columns && head.depth == second.depth && head.block_size == second.block_size;
}

bool AddsBias(Node add, const Match& match) {
  const Value bias = match.OtherInput(add);
  return !match["head"].Input(5) && bias.is_constant() && bias.rank() == 1 &&
         bias.size() == SourceOf(match, "head").columns;
}

const Pattern& BlockGroupPattern() {
  static const Pattern pattern = [] {
    const Pattern gate = FromEitherInput(Pattern("Mul"), ProductNamed("second")).If(IsTwinOfHead);
    const Pattern chain = Optional(Pattern("Add").As("bias").If(AddsBias))
                              .Then(Optional(ResidualAdd()))
                              .Then(Optional(ActivationNodes()));
    return ProductNamed("head").Then(ActivationNodes().Then(gate).Or(chain));
  }();
  return pattern;
}

}  // namespace

std::vector<Node> MatchBlockGroup(const OfferedGraph& graph, Node first, const Accepts& accepts) {
  // The store takes no DequantizeLinear by blocks by itself, nor need it for this.
  return BlockGroupPattern()(graph, first, [&](Node node) { return node.Is("DequantizeLinear") || accepts(node); });
}

BlockGroup BlockGroup::Of(Node whole) {
  const Match match = BlockGroupPattern().Read(whole);
  BlockGroup group{.chain = Chain(whole, match, ""), .may_round = MayRound(match["head"])};
  for (const std::string name : {"head", "second"}) {
    if (match[name]) group.products.push_back({SourceOf(match, name), match.PositionOf(name, 5)});
  }
  if (match["bias"]) group.products[0].bias = group.chain.bias;
  // A group has one operand for all the uses of a value, so scales that are also a bias must stay.
  const std::vector<size_t> read{group.chain.Operand(0), group.chain.residual, group.products.front().bias,
                                 group.products.back().bias};
  for (size_t input = 0; input < whole.input_count(); ++input) {
    const auto packs = [value = whole.Input(input)](const Product& product) {
      const BlockSource& source = product.source;
      return value &&
             (value == source.codes.value || value == source.scales.value || value == source.zero_points.value);
    };
    if (std::ranges::any_of(group.products, packs) && !std::ranges::contains(read, input))
      group.packed_operands.push_back(input);
  }
  return group;
}

}  // namespace mortise::aicore
