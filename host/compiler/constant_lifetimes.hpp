#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "compiler/compilation.hpp"

namespace mortise::host {

// Frees a constant as soon as its last reader has been folded, so that a chain of them is never all in memory.
class ConstantLifetimes {
 public:
  // With `is_whole_model`, nothing else reads any value. Otherwise only those that these nodes make are ever freed.
  ConstantLifetimes(const Compilation& compilation, const std::vector<Node>& nodes, const std::vector<ValueId>& wanted,
                    bool is_whole_model);

  // For the parts that replace a node.
  void AddReader(const Node& node);
  void RemoveReader(const Node& node);

 private:
  Model& model_;
  boost::unordered_flat_map<ValueId, size_t> readers_;  // Of the values that may be freed, and their twins.
};

}  // namespace mortise::host
