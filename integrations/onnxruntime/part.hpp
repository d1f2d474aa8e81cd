// Pieces of ONNX Runtime's graphs, as the ONNX that Mortise reads.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "common.hpp"
#include "mortise/parts.h"

namespace mortise::ort {

// Some nodes, and what they need of the model around them.
struct Fragment {
  onnx::GraphProto graph;  // The nodes, and the declarations of their outputs.
  std::map<std::string, const onnx::TensorProto*> constants;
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

struct NodeSupport {
  bool is_supported;
  bool is_work;
  std::string refusals;
};

// Mortise, with one session's options.
class Engine {
 public:
  Engine(const HostOptions& host, SessionOptions options) : host_(host), options_(std::move(options)) {}

  // By the name of each node's first output. Nodes that are folded away are left out.
  std::map<std::string, NodeSupport> FindSupport(const Part& part, const std::string& data_path) const;
  Session Open(const Part& part, const std::string& data_path) const;

 private:
  Host host_;
  SessionOptions options_;
};

}  // namespace mortise::ort
