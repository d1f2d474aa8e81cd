// The tensors of the API, which may be in a store's memory.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "graph/tensor.hpp"
#include "registry/store_set.hpp"

namespace mortise::host {

// Always dense and in ND format.
struct PlacedTensor {
  // Uninitialised.
  static PlacedTensor Allocate(std::shared_ptr<const StoreSet> stores, Space space, const ValueType& type);

  Space space() const { return tensor.data.storage().space; }
  // "host", or as FindPlace takes it.
  std::string place() const;
  // Null unless the host can address the memory.
  void* address() const;
  // The tensor itself if it is in host memory, and otherwise a copy there.
  Tensor OnHost() const;
  // Its memory as those stores can use it, borrowed. Absent if they cannot.
  std::optional<Buffer> SeenBy(const StoreSet& others) const;

  std::shared_ptr<const StoreSet>
      stores;  // Whose numbers the space has, or null for host memory. It outlives the data.
  Tensor tensor;
};

// "host", "STORE" for a store's first memory space, or "STORE:SPACE". The error lists what there is.
Space FindPlace(const StoreSet& stores, std::string_view place);

// Throws unless the two have one type and shape. It waits for a store that limits its runs.
void CopyTensor(const PlacedTensor& from, const PlacedTensor& to);

// For a run, which has its turn with the store already. One of the two is in host memory.
void CopyNow(const StoreSet& stores, const Tensor& from, const Tensor& to);

}  // namespace mortise::host
