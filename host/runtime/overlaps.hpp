#pragma once

#include <span>
#include <utility>
#include <vector>

#include "runtime/destination.hpp"
#include "runtime/executable.hpp"

namespace mortise::host {

// Finds where the tensors given for a run's outputs share memory with its inputs. It keeps its memory for the next run.
class OverlapFinder {
 public:
  // Marks those that do, and wishes for one that is exactly an input to be made in its place. Throws if two outputs
  // overlap.
  void Mark(const Executable& executable, std::span<const Tensor* const> inputs, std::span<Destination> outputs);

 private:
  // Handles can be compared only within one of these. The default is that of all addresses.
  using Memory = std::pair<const StoreSet*, Space>;
  struct Extent {
    Memory memory;
    uintptr_t begin;
    uintptr_t end;
    bool is_output;
    size_t position;

    auto operator<=>(const Extent&) const = default;
  };

  void Add(const StoreSet& stores, const Tensor& tensor, bool is_output, size_t position);

  std::vector<Extent> extents_;
};

}  // namespace mortise::host
