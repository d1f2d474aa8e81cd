#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "registry/node_writer.hpp"

namespace mortise::host {

// A store's answers for one node at one set of shapes: all that it takes to load the task again.
struct TaskRecord {
  std::vector<MortiseInputParam> inputs;
  std::vector<MortiseOutputParam> outputs;
  size_t workspace_size = 0;
  int32_t workspace_memory_space = MORTISE_HOST_MEMORY;
  std::optional<std::string> bytes;  // Absent if every output is a view.
  ConstantList constants;
};

// What CompileOp wrote for a node.
struct CompiledNode {
  Written written;
  // That of the nodes that were compiled together. A store's keys need be distinct only among those.
  std::shared_ptr<ConstantTable> constants;
};

// One store's part of a compiled model.
struct StoreWork {
  std::shared_ptr<ConstantTable> constants = std::make_shared<ConstantTable>();
  std::map<std::string, TaskRecord> records;  // Those that came from a file, or are going into one.
};

}  // namespace mortise::host
