// Concrete shapes through a segment of nodes.
#pragma once

#include <boost/container/flat_set.hpp>
#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/recent.hpp"
#include "planner/plan.hpp"
#include "planner/tasks.hpp"

namespace mortise::host {

// A node at one set of input shapes, and all that has been made for it.
struct ShapedNode {
  uint64_t serial;  // No other has it.
  std::string signature;
  std::shared_ptr<const TypeMap> types;
  bool is_plannable = false;                   // Every output has a known size.
  std::optional<std::vector<Tensor>> results;  // Its outputs, if they are known without a launch.
  std::vector<std::shared_ptr<const NodeTask>> tasks;
  std::shared_ptr<const SingleOp> single_op;
};

// What planning remembers of a node, so that a new plan revisits only the nodes whose inputs have changed.
struct NodeCache {
  // An input that is no constant, and the serial of the ShapedNode that made it when this node was last visited.
  using Source = std::pair<ValueId, uint64_t>;

  boost::container::small_vector<Source, 2> sources;
  std::shared_ptr<ShapedNode> last;
  boost::container::flat_set<ValueId>
      deciding;  // The inputs whose values, and not only shapes, have turned out to matter.
  Recent<ShapedNode, kMaxShapesPerNode> shaped;
};

class Propagation {
 public:
  // `slots` holds the values of the run, by their ids. The segment starts from those. They may have only types.
  Propagation(const CompiledModel& compiled, std::span<const RunValue> slots) : compiled_(compiled), slots_(slots) {}

  // Call it for each node in order, until one is neither plannable nor has results.
  const std::shared_ptr<ShapedNode>& Visit(const Node& node, NodeCache& cache);

  // For a value whose maker is not visited. The type is borrowed.
  void Assume(ValueId id, const ValueType& type) { known_[id] = {&type}; }

  // What the shapes so far depend on.
  const std::vector<Guard>& guards() const { return guards_; }
  // The values that a shape rule has asked for, but that the host cannot read until they are fetched.
  const std::vector<ValueId>& out_of_reach() const { return out_of_reach_; }

 private:
  struct Known {
    const ValueType* type;
    const Tensor* data;
    std::optional<size_t> guard;  // If the value comes from outside the segment.
    uint64_t serial = 0;          // Of its maker, if that is inside.
  };

  Known Lookup(ValueId id);
  bool HasSameSources(const NodeCache& cache) const;
  void Reshape(const Node& node, NodeCache& cache);
  const Tensor* DataOf(ValueId id);
  std::string Signature(const NodeCache& cache);
  // Null if it has learnt of more deciding inputs, and must be asked again.
  std::shared_ptr<ShapedNode> Infer(const Node& node, NodeCache& cache);
  std::optional<std::vector<Tensor>> Evaluate(const Node& node, const TypeMap& types);

  const CompiledModel& compiled_;
  std::span<const RunValue> slots_;
  boost::unordered_flat_map<ValueId, Known> known_;
  std::vector<Guard> guards_;
  std::vector<ValueId> out_of_reach_;
};

}  // namespace mortise::host
