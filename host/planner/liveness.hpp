#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "graph/graph.hpp"

namespace mortise::host {

// How long a run needs each value of one graph. Positions are those of its nodes. Any thread may ask.
class Liveness {
 public:
  explicit Liveness(const Graph& graph) {
    for (const ValueId id : graph.inputs) own_[id] = {};
    for (size_t position = 0; position < graph.nodes.size(); ++position) {
      graph.nodes[position].ForEachRead([&](ValueId id) {
        if (!Owns(id)) return;
        Lifetime& lifetime = own_[id];
        lifetime.read_until = position + 1;
        if (!graph.nodes[position].reads_only_shapes()) lifetime.first_read = std::min(lifetime.first_read, position);
      });
      graph.nodes[position].ForEachOutput([&](ValueId id) { own_[id] = {}; });
    }
    for (const ValueId id : graph.outputs) {
      if (Owns(id)) own_[id].is_output = true;
    }
  }

  // False for constants, and for the values of enclosing graphs.
  bool Owns(ValueId id) const { return own_.contains(id); }

  // Whether a node at `position` or later may read it. That includes the nodes of enclosing graphs for their values.
  bool IsReadFrom(ValueId id, size_t position) const {
    const auto own = own_.find(id);
    return own == own_.end() || own->second.read_until > position;
  }

  // The same, or it is an output of the graph.
  bool IsLiveAt(ValueId id, size_t position) const {
    const auto own = own_.find(id);
    return own == own_.end() || own->second.read_until > position || own->second.is_output;
  }

  // For one of the graph's own values.
  bool AreElementsReadBefore(ValueId id, size_t position) const { return own_.at(id).first_read < position; }

 private:
  struct Lifetime {
    size_t first_read = SIZE_MAX;
    size_t read_until = 0;  // One past its last reader.
    bool is_output = false;
  };

  boost::unordered_flat_map<ValueId, Lifetime> own_;
};

}  // namespace mortise::host
