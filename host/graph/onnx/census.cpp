#include "graph/onnx/census.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace mortise::host {
namespace {

class Census {
 public:
  struct Size {
    size_t nodes = 0;
    size_t references = 0;  // Uses of the caller's attributes. Each copies one, which may be a graph.

    void Add(const Size& part, size_t copies = 1) {
      nodes += part.nodes * copies;
      references = std::min(references + part.references * copies, kMaxNodes);
      if (nodes > kMaxNodes) Reject("it has more than ", kMaxNodes, " nodes, counting a function's at each call");
    }
  };

  explicit Census(const onnx::ModelProto& model) {
    for (const onnx::FunctionProto& function : model.functions()) {
      functions_[{function.domain(), function.name(), function.overload()}] = {&function};
    }
  }

  Size Count(const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes, int depth) {
    CheckNesting(depth);
    Size total;
    for (const onnx::NodeProto& node : nodes) {
      const Size body = CountBody(node, depth + 1);
      total.Add({1 + body.nodes});
      for (const onnx::AttributeProto& attribute : node.attribute()) {
        total.Add(Count(attribute, depth + 1), std::max<size_t>(body.references, 1));
      }
    }
    return total;
  }

 private:
  struct Function {
    const onnx::FunctionProto* proto;
    std::optional<Size> size;
  };

  Size Count(const onnx::AttributeProto& attribute, int depth) {
    if (!attribute.ref_attr_name().empty()) return {.references = 1};
    return attribute.has_g() ? Count(attribute.g().node(), depth) : Size();
  }

  Size CountBody(const onnx::NodeProto& call, int depth) {
    const std::string_view domain = call.domain() == "ai.onnx" ? "" : std::string_view(call.domain());
    const auto found = functions_.find({domain, call.op_type(), call.overload()});
    if (found == functions_.end()) return {};
    auto& [proto, size] = found->second;
    if (size) return *size;
    Size body = Count(proto->node(), depth);
    for (const auto& fallback : proto->attribute_proto()) body.Add({Count(fallback, depth + 1).nodes}, body.references);
    return size.emplace(body);
  }

  // By domain, name and overload.
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, Function> functions_;
};

}  // namespace

void CheckGraphSize(const onnx::ModelProto& model) { Census(model).Count(model.graph().node(), 0); }

// A function that calls itself would nest for ever.
void CheckNesting(int depth) {
  if (depth > kMaxNesting) Reject("functions and subgraphs nest more than ", kMaxNesting, " deep");
}

}  // namespace mortise::host
