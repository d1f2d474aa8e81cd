#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "translator.hpp"

namespace mortise::ort {

// Positions in OfferedGraph::nodes, in rising order.
using Group = std::vector<size_t>;

// A value that is no constant.
struct OfferedValue {
  onnx::ValueInfoProto info;
  std::optional<size_t> producer;
  std::vector<size_t> readers;
  bool is_graph_output = false;
};

struct OfferedNode {
  Ort::ConstNode source;
  // Positions in OfferedGraph::values.
  std::vector<size_t> inputs;
  std::vector<size_t> captures;  // What its subgraphs read.
  std::vector<size_t> outputs;
  Fragment fragment;
  bool is_left = false;  // It is in none of our groups.
  std::string reason;    // Why, if the user should know.

  std::vector<size_t> reads() const;
};

// The values that enter and leave a group.
struct Border {
  std::vector<size_t> inputs;
  std::vector<size_t> outputs;
};

// A graph that ONNX Runtime offers, for the length of that call.
struct OfferedGraph {
  OfferedGraph(Ort::ConstGraph graph, Translator& translator);

  std::vector<OfferedNode> nodes;  // Producers first.
  std::vector<OfferedValue> values;

  Border BorderOf(std::span<const size_t> group) const;
  Part PartOf(std::span<const size_t> group) const;
};

}  // namespace mortise::ort
