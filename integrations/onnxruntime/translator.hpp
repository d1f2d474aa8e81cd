#pragma once

#include <functional>
#include <map>
#include <string>

#include "constants.hpp"
#include "part.hpp"

namespace mortise::ort {

// Writes the nodes of one of ONNX Runtime's graphs as ONNX. It must not outlive the graph.
//
// ONNX Runtime offers subgraphs before the nodes that own them, so by then what we claimed in one is a fused node.
// That is written as the nodes which it stands for, and so an If or a Loop can still be taken whole.
class Translator {
 public:
  using FindFused = std::function<const Fragment&(const std::string& node)>;

  Translator(Ort::ConstGraph graph, Constants& constants, FindFused find_fused);

  // Throws kUnsupported if the node has something that cannot cross.
  Fragment Translate(Ort::ConstNode node);

 private:
  std::string NameOf(Ort::ConstValueInfo value, Fragment& reader);
  onnx::GraphProto TranslateSubgraph(Ort::ConstGraph graph, Fragment& owner);

  Constants& constants_;
  FindFused find_fused_;
  std::map<std::string, int64_t> opsets_;
  std::map<const OrtValueInfo*, Constant> seen_constants_;
};

}  // namespace mortise::ort
