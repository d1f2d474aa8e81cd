// Where the outputs of a run go, and how they get there.
#pragma once

#include <functional>
#include <span>

#include "planner/plan.hpp"
#include "runtime/carried.hpp"
#include "runtime/placed_tensor.hpp"

namespace mortise::host {

class GraphRun;

// Gives the caller's host memory for the output at a position, or null.
using OutputAllocator = std::function<void*(size_t position, const ValueType& type, size_t byte_size)>;

struct Destination {
  // If it has data, which may be in a store's memory, it is filled. Otherwise it is set to a new tensor.
  Tensor* tensor = nullptr;
  Wish wish;
  Carried* state = nullptr;     // Instead of the tensor.
  bool is_skipped = false;      // Nobody wants it, so its tensor stays without data.
  bool overlaps_input = false;  // It is then written in place by a task that can, or else after the last task.
  // The caller's tensor, if that is in memory that the run's stores cannot use. `tensor` then stands in for it.
  const PlacedTensor* copied_to = nullptr;
  const OutputAllocator* allocator = nullptr;  // Asked for a new tensor in host memory, with `position`.
  size_t position = 0;

  // These are the run's own.
  bool has_spoilt_input = false;  // A task was allowed to change it other than by appending.
  Tensor pending;                 // A new tensor in a store's memory, or a result that waits to be copied.
};

// What a plan needs for the output that a kOutput binding names.
struct OutputRequest {
  const Binding& binding;
  const ValueType& type;  // At the run's length, and so is the size.
  size_t size;
  const Buffer* input;  // That of Binding::overwrites.
};

// Null if any new buffer will do. Throws if the output would not fit where it is wanted.
Buffer BufferAt(Destination& destination, const OutputRequest& request, const GraphRun& run);

// After the last task. If it throws because of a shape, it has changed no tensor that overlaps an input.
void Deliver(GraphRun& run, std::span<Destination> destinations);

}  // namespace mortise::host
