// Pieces of ONNX Runtime's graphs, as the ONNX that Mortise reads.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "common.hpp"

namespace mortise::ort {

using Constant = std::shared_ptr<const onnx::TensorProto>;

// Some nodes, and what they need of the model around them.
struct Fragment {
  onnx::GraphProto graph;  // The nodes, and the declarations of their outputs.
  std::map<std::string, Constant> constants;
  std::map<std::string, int64_t> opsets;

  void Append(const Fragment& later);
  // Of a fragment that is in one of this one's subgraphs.
  void AddNeedsOf(const Fragment& inner);
};

// A fragment that is a model by itself.
struct Part {
  Fragment fragment;
  std::vector<onnx::ValueInfoProto> inputs;
  std::vector<onnx::ValueInfoProto> outputs;

  std::string Serialize() const;
};

}  // namespace mortise::ort
