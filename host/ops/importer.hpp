// ONNX's graphs and function bodies as our nodes.
#pragma once

#include <onnx/defs/schema.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <string>
#include <utility>

#include "graph/graph.hpp"
#include "graph/onnx/protos.hpp"

namespace mortise::host {

using Opsets = std::map<std::string, int>;
using Names = boost::unordered_flat_map<std::string, ValueId>;

// ONNX's own domain has two names. This gives the empty one.
std::string CanonicalDomain(const std::string& domain);

// What a model file holds besides its graph.
class OnnxLibrary {
 public:
  using Functions = google::protobuf::RepeatedPtrField<onnx::FunctionProto>;

  explicit OnnxLibrary(Opsets opsets, Functions functions = {});
  OnnxLibrary(const OnnxLibrary&) = delete;
  OnnxLibrary& operator=(const OnnxLibrary&) = delete;

  const Opsets& opsets() const { return opsets_; }
  const Functions& functions() const { return functions_; }
  // Null if the model has no such function.
  const onnx::FunctionProto* Find(std::string_view domain, std::string_view name, std::string_view overload) const;

 private:
  Opsets opsets_;
  Functions functions_;
  std::map<std::array<std::string_view, 3>, const onnx::FunctionProto*> index_;
};

struct OnnxDefinition {
  onnx::NodeProto proto;  // With the defaults of attributes filled in.
  int opset = 0;
  const onnx::OpSchema* schema = nullptr;
  const onnx::FunctionProto* function = nullptr;  // The model's own definition, in `library`.
  std::shared_ptr<const OnnxLibrary> library;
  Names outer_names;  // What graphs among the attributes of a function call refer to.
  int depth = 0;      // Of the function bodies and subgraphs that it is nested in.
};

// Looks up the schema or function, checks the node against it, and fills in the defaults.
// Any external data must have been embedded.
std::shared_ptr<const Operator> MakeOperator(OnnxDefinition definition);

Opsets ReadOpsets(const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>& imports, Opsets inherited = {});

// Takes the weights out of `proto`.
Graph ImportGraph(Model& model, onnx::GraphProto& proto, std::shared_ptr<const OnnxLibrary> library, DataSource source);

// The nodes of `body`, bound to the operands and attributes of `call`.
std::vector<Node> ImportFunctionBody(Model& model, onnx::FunctionProto body, const Node& call);

}  // namespace mortise::host
