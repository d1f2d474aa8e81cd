// Computing float16 and bfloat16 nodes in float32.
//
// Rounding after every node overflows in the middle of a norm or a masked Softmax. So a node is *widened*: its narrow
// operands are replaced by their float32 twins (graph/narrow.hpp). A Cast between the twins is inserted only where a
// value is made in one width and read in the other.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <optional>

#include "graph/narrow.hpp"

namespace mortise::host {

// The node with float32 twins for its narrow operands. Nothing if it has none, or would then mean something else.
std::optional<Node> TryWiden(Model& model, const Node& node);

// Whether every element of its outputs is exactly one of its inputs', so that its own width loses nothing.
bool IsExactWhenNarrow(const Node& node);

// Changes the width of the nodes that are not placed yet, as each store has its turn. One serves a graph and then its
// subgraphs. The Casts that it inserts are on kHostStore, so that they are not offered until Finish.
class Widener {
 public:
  // Says whether to widen a node that would be exact as it is.
  using Predicate = std::function<bool(const Node&)>;

  explicit Widener(Model& model) : model_(model) {}

  bool HasNarrowNodes(const Graph& graph) const;
  void Widen(Graph& graph, const Predicate& even_if_exact);
  // Gives back their own types to the widened nodes that are still not placed.
  void Restore(Graph& graph);
  // Once the graph and its subgraphs are placed. True if that leaves Casts to be placed.
  bool Finish(Graph& graph);

 private:
  bool ReadsWideValue(const Node& node) const;
  void NoteOutputs(const Node& node);
  void InsertCasts(Graph& graph);
  void UpdateCaptures(Node& node) const;

  Model& model_;
  bool has_widened_ = false;
  boost::unordered_flat_set<ValueId> made_wide_;  // Narrow values whose makers write their twins.
};

}  // namespace mortise::host
