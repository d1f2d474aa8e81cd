// From a node at concrete shapes to a loaded task.
#pragma once

#include <memory>
#include <vector>

#include "compiler/compile.hpp"
#include "planner/lengths.hpp"
#include "registry/task.hpp"

namespace mortise::host {

// A Storage in the numbers of the one store that is asked.
struct AbiStorage {
  int32_t format = MORTISE_FORMAT_ND;
  int32_t memory_space = MORTISE_HOST_MEMORY;

  bool operator==(const AbiStorage&) const = default;
};

struct NodeTask {
  std::shared_ptr<const TypeMap> types;  // Holds the dims that the operands point to.
  std::vector<AbiStorage> arrivals;
  std::vector<MortiseValue> operands;  // Inputs, then outputs, as the store wants them. They have no buffers yet.
  std::vector<MortiseInputParam> inputs;
  std::vector<MortiseOutputParam> outputs;
  size_t workspace_size = 0;
  int32_t workspace_memory_space = MORTISE_HOST_MEMORY;
  std::unique_ptr<Task> task;  // Null if every output is a view.
  bool has_lengths = false;    // It serves every length, and its types are capacities.
};

// CalcOpRunningParam, GenerateTask and LoadTask. Throws kUnsupported if the store refuses after all.
// With `lengths`, the types are at their capacity, and the task serves all of them.
std::shared_ptr<const NodeTask> MakeNodeTask(CompiledModel& compiled, const Node& node,
                                             std::shared_ptr<const TypeMap> types, std::vector<AbiStorage> arrivals,
                                             const Lengths* lengths);

// The same for a TransData of one value, on `store`. Null if the store does not convert between these formats.
std::shared_ptr<const NodeTask> MakeConversion(CompiledModel& compiled, StoreId store, ValueId value,
                                               const ValueType& type, AbiStorage from, int32_t to_format,
                                               uint32_t length_flags);

}  // namespace mortise::host
