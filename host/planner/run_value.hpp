#pragma once

#include <optional>
#include <vector>

#include "graph/graph.hpp"
#include "graph/tensor_list.hpp"

namespace mortise::host {

// A copy of a value in another storage than ND in host memory.
struct Replica {
  Buffer data;
  size_t byte_size = 0;
};

// Where a run's caller wants an output of the model.
struct Wish {
  Space space;                   // In ND format.
  bool stays_as_made = false;    // Instead: wherever and however its store likes it, since only the next run reads it.
  ValueId overwrites = kAbsent;  // An input whose buffer it may take.

  bool operator==(const Wish&) const = default;
};

// A value of a run between two segments. It stays where and as its store made it. Whatever other copies later segments
// need are kept with it, so each is made once, however often a loop reads the value or passes it on.
struct RunValue {
  Tensor tensor;  // It always has the type. It has data once the value is ND in host memory.
  std::vector<Replica> replicas;
  bool was_made_as_replica = false;  // Whether the first of those is the original.
  const Node* maker = nullptr;       // Whose store can convert it to ND. Null for an input.
  std::optional<TensorList> list;    // Of a sequence. `tensor` gets its data from this when someone needs that.
  Wish wish;                         // Set before the run, if it is an output of the model.

  bool exists() const { return tensor.data || !replicas.empty() || list; }
  // Whether the host can read it without a store's help.
  bool is_on_host() const { return tensor.data || replicas.empty(); }
  // Keeps the type, whose memory the next value in this slot will reuse.
  void Release() {
    tensor.data = {};
    replicas.clear();
    list.reset();
  }
};

}  // namespace mortise::host
