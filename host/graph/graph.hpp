// The model as the compiler sees it: plain data, with values named by their position in one table.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/tensor.hpp"
#include "graph/traits.hpp"

namespace mortise::host {

using ValueId = int32_t;
inline constexpr ValueId kAbsent = -1;

struct DimRange {
  int64_t low = 0;
  int64_t high = MORTISE_UNKNOWN;  // Unbounded.

  bool operator==(const DimRange&) const = default;
};

struct Value {
  std::string name;
  ValueType type;
  ValueType declared;                  // What the file says, which serves where nothing can be inferred.
  std::vector<std::string> dim_names;  // Of the declared shape; "" where a dimension has none.
  std::optional<Tensor> constant;      // Without data, once every store has released it.
  bool from_shapes = false;            // It depends only on shapes and constants, so planning computes it.
  bool is_visible = false;             // An observer looks at it, so no group or rewrite may hide it.
  ValueId twin = kAbsent;              // Links a float16 or bfloat16 value and its float32 stand-in, both ways.

  // Only of a model's inputs and outputs. Their `type` is how they are stored; these say what that stands for.
  std::vector<DimRange> ranges;  // Empty, or one for each dimension.
  std::optional<Shape> origin_shape;
  std::vector<DimRange> origin_ranges;
  int32_t origin_format = MORTISE_FORMAT_ND;  // By GraphEngine's numbers.
  int32_t storage_format = MORTISE_FORMAT_ND;
};

struct Attribute {
  std::string name;
  MortiseAttributeType type;
  Tensor value;
};

struct OnnxDefinition;
struct OpDef;

// What a node computes.
struct Operator {
  std::string domain;
  std::string type;
  int version = 1;
  std::vector<Attribute> attributes;
  std::string opaque_attribute;                // One that cannot cross the ABI, such as a graph, on a custom operator.
  std::shared_ptr<const OnnxDefinition> onnx;  // Null for groups and TransData.
  const OpDef* def = nullptr;                  // Null unless ops/ has a definition of it.
  Traits traits;                               // Those of the definition.

  const Tensor* Find(std::string_view attribute) const;
  int64_t Int(std::string_view attribute, int64_t fallback) const;
  float Float(std::string_view attribute, float fallback) const;
  Span<const int64_t> Ints(std::string_view attribute) const;
  std::string_view String(std::string_view attribute, std::string_view fallback = "") const;
};

struct Refusal {
  std::string store;
  std::string reason;

  bool operator==(const Refusal&) const = default;
};

struct CompiledNode;
struct Graph;

struct Node {
  std::string name;
  std::shared_ptr<const Operator> op;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::vector<size_t> origins;  // The user's nodes that it came from.

  std::vector<Graph> subgraphs;   // If: then and else. Loop and Scan: the body.
  std::vector<ValueId> captures;  // Values of enclosing graphs that the subgraphs read.
  std::vector<Node> members;      // Of a group.
  std::vector<Node> parts;        // Of a function that has no shape rule but its body.

  bool is_widened = false;  // Its narrow operands have been replaced by their float32 twins.
  StoreId store = kUnplaced;
  std::vector<Refusal> refusals;                 // In the order asked.
  std::shared_ptr<const CompiledNode> compiled;  // Once its store has had it in CompileOp.

  // For patterns, which spell out particular operators. Other passes ask for a trait.
  bool Is(std::string_view onnx_type) const { return op->type == onnx_type && op->domain.empty(); }
  bool Has(Trait trait) const { return op->traits.Has(trait); }
  bool is_group() const { return !members.empty(); }
  bool is_control_flow() const { return op->traits.is_control_flow(); }
  bool reads_only_shapes() const { return Has(Trait::kReadsOnlyShape); }
  bool is_view() const { return Has(Trait::kView); }

  // Calls `visit` with each input that is present, and each capture.
  template <class Visit>
  void ForEachRead(const Visit& visit) const {
    for (const ValueId id : inputs) {
      if (id != kAbsent) visit(id);
    }
    for (const ValueId id : captures) visit(id);
  }
  template <class Visit>
  void ForEachOutput(const Visit& visit) const {
    for (const ValueId id : outputs) {
      if (id != kAbsent) visit(id);
    }
  }
};

// As in "node 'conv1' (Conv)".
std::string Describe(const Node& node);

struct Graph {
  std::vector<Node> nodes;  // Producers first.
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
};

// A node as the user's file has it.
struct Origin {
  std::string name;
  std::string op_type;
  std::string domain;
  int version = 1;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
};

// What an ONNX file says about itself.
struct Metadata {
  std::string producer_name;
  std::string producer_version;
  std::string domain;
  std::string description;
  std::string graph_name;
  std::string graph_description;
  int64_t version = MORTISE_UNKNOWN;
  std::map<std::string, std::string> properties;
};

struct Model {
  std::string name;          // That of the graph.
  std::deque<Value> values;  // Of every graph, so that a subgraph names outer values like its own.
  std::vector<Origin> origins;
  Graph graph;
  std::vector<ValueId> default_inputs;  // Constants that the file lists among its inputs. Only an import has them.
  Metadata metadata;                    // Likewise.

  Value& operator[](ValueId id) { return values[id]; }
  const Value& operator[](ValueId id) const { return values[id]; }
  ValueId AddValue(std::string name);
  // Removes the values that were added after the first `count`.
  void TruncateValues(size_t count);
};

// Types that are known better than the model knows them, such as those of one run.
using TypeMap = std::map<ValueId, ValueType>;

inline const ValueType& TypeOf(const Model& model, const TypeMap& types, ValueId id) {
  const auto found = types.find(id);
  return found != types.end() ? found->second : model[id].type;
}

// Visits the nodes of `graph` and of its subgraphs, but not the members of groups.
void ForEachNode(const Graph& graph, const std::function<void(const Node&)>& visit);
void ForEachNode(Graph& graph, const std::function<void(Node&)>& visit);

// Orders producers before consumers, and otherwise as they are. On a cycle it changes nothing, and returns the
// positions of the nodes along one.
std::vector<size_t> SortNodes(std::vector<Node>& nodes);

// For each node, whether `wanted` does not depend on it.
std::vector<bool> FindDeadNodes(const std::vector<Node>& nodes, const std::vector<ValueId>& wanted);
void RemoveDeadNodes(std::vector<Node>& nodes, const std::vector<ValueId>& wanted);

}  // namespace mortise::host
