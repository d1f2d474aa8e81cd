#include "compiler/simplify.hpp"

#include <algorithm>
#include <iterator>

#include "compiler/atan2.hpp"
#include "compiler/constant_lifetimes.hpp"
#include "compiler/fold.hpp"
#include "compiler/infer.hpp"
#include "ops/operators.hpp"

namespace mortise::host {
namespace {

class Simplifier {
 public:
  // A subgraph may not suit the shapes or constants that reach it and still be right, if it is never taken with them.
  Simplifier(const Compilation& compilation, bool in_subgraph)
      : compilation_(compilation), model_(compilation.model), in_subgraph_(in_subgraph) {}

  void Run(std::vector<Node>& nodes, const std::vector<ValueId>& wanted, bool is_whole_model = false) {
    RemoveDeadNodes(nodes, wanted);
    CorrectExportedAtan2(model_, nodes);
    ConstantLifetimes lifetimes(compilation_, nodes, wanted, is_whole_model);
    std::vector<Node> kept;
    kept.reserve(nodes.size());
    for (Node& node : nodes) Visit(node, kept, lifetimes);
    nodes = std::move(kept);
    RemoveDeadNodes(nodes, wanted);
  }

  std::optional<std::vector<Node>> Decompose(const Node& node) {
    if (!HasFunctionBody(*node.op) || !HasKnownInputs(model_, node)) return std::nullopt;
    std::optional<std::vector<Node>> parts = ExpandFunction(model_, node);
    if (!parts) return std::nullopt;
    Run(*parts, node.outputs);
    for (Node& part : *parts) part.refusals = node.refusals;
    return parts;
  }

 private:
  void Visit(Node& node, std::vector<Node>& kept, ConstantLifetimes& lifetimes) {
    if (node.is_control_flow()) {
      VisitControlFlow(node);
    } else if (auto parts = DecomposeIfNeverOffered(node)) {
      for (Node& part : *parts) lifetimes.AddReader(kept.emplace_back(std::move(part)));
      return lifetimes.RemoveReader(node);
    } else {
      Infer(node);
      const bool may_fold = compilation_.options.optimize && !node.Has(Trait::kFoldedAfterPlacement);
      if (may_fold && TryFold(compilation_, node)) return lifetimes.RemoveReader(node);
      MarkShapeArithmetic(node);
    }
    kept.push_back(std::move(node));
  }

  // An operator outside the standard that no store lists becomes standard ones at once, for every later pass to see.
  std::optional<std::vector<Node>> DecomposeIfNeverOffered(Node& node) {
    if (node.Has(Trait::kAlwaysDecomposed) || !node.subgraphs.empty()) return Decompose(node);
    if (IsStandard(*node.op) || !HasFunctionBody(*node.op) || compilation_.stores.AnyLists(*node.op))
      return std::nullopt;
    // Operands that do not suit it are then reported in its own terms, and not in those of a part.
    if (HasSchema(*node.op)) Infer(node);
    return Decompose(node);
  }

  void VisitControlFlow(Node& node) {
    const auto visit = [&] {
      InferSubgraphInputs(model_, node);
      for (Graph& subgraph : node.subgraphs) Simplifier(compilation_, true).Run(subgraph.nodes, subgraph.outputs);
      InferControlFlowOutputs(model_, node);
    };
    WithContext([&] { return Describe(node); }, visit);
    node.store = kHostStore;
  }

  void Infer(Node& node) {
    if (!HasSchema(*node.op) && HasFunctionBody(*node.op) && HasKnownInputs(model_, node)) {
      // A model's own function that a store lists: its body is its shape rule.
      node.parts = *ExpandFunction(model_, node);
      const CompileOptions unoptimized{.optimize = false};
      const Compilation for_types{model_, compilation_.stores, unoptimized, compilation_.denials};
      Simplifier(for_types, in_subgraph_).Run(node.parts, node.outputs);
      return;
    }
    const KnownData nothing = [](ValueId /*id*/) { return nullptr; };
    TypeMap types;
    try {
      InferNode(model_, compilation_.stores, node, types, nothing);
    } catch (const Error& error) {
      if (!in_subgraph_ || error.code() != Code::kInvalidArgument) throw;
      InferTypesOnly(model_, compilation_.stores, node, types);
    }
    node.ForEachOutput([&](ValueId id) { model_[id].type = std::move(types[id]); });
  }

  void MarkShapeArithmetic(const Node& node) {
    bool reads_shapes = false;
    bool reads_data = false;
    node.ForEachRead([&](ValueId id) {
      reads_shapes = reads_shapes || model_[id].from_shapes;
      reads_data = reads_data || (!model_[id].from_shapes && !model_[id].constant);
    });
    const bool is_arithmetic = reads_shapes && !reads_data && IsStandard(*node.op) && IsDeterministic(node);
    node.ForEachOutput([&](ValueId id) { model_[id].from_shapes = node.reads_only_shapes() || is_arithmetic; });
  }

  const Compilation& compilation_;
  Model& model_;
  bool in_subgraph_;
};

}  // namespace

void Simplify(const Compilation& compilation, Graph& graph) {
  Simplifier(compilation, false).Run(graph.nodes, graph.outputs, /*is_whole_model=*/true);
}

// The node itself has passed inference. So if its body fails, that is a gap in the definition and no mistake in the
// model.
std::optional<std::vector<Node>> Decompose(const Compilation& compilation, const Node& node) {
  try {
    return Simplifier(compilation, true).Decompose(node);
  } catch (const Error& error) {
    if (!HasSchema(*node.op) || error.code() != Code::kInvalidArgument) throw;
    Throw(Code::kUnsupported, Describe(node), ": no store takes it whole, and ONNX's definition of it by other ",
          "operators does not cover this case: ", error.what());
  }
}

void FoldAfterPlacement(const Compilation& compilation, Graph& graph) {
  ConstantLifetimes lifetimes(compilation, graph.nodes, graph.outputs, &graph == &compilation.model.graph);
  std::erase_if(graph.nodes, [&](const Node& node) {
    if (!TryFold(compilation, node)) return false;
    lifetimes.RemoveReader(node);
    return true;
  });
  RemoveDeadNodes(graph.nodes, graph.outputs);
  for (Node& node : graph.nodes) {
    for (Graph& subgraph : node.subgraphs) FoldAfterPlacement(compilation, subgraph);
  }
}

}  // namespace mortise::host
