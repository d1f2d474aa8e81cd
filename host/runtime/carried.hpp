#pragma once

#include <array>

#include "graph/model_io.hpp"
#include "registry/store_set.hpp"

namespace mortise::host {

// One tensor of a state, with the memory that its next values go to. Its tensors are in whatever storage a store chose.
class Carried {
 public:
  // `capacity` limits the dimensions that grow, unless it is 0.
  Carried(Port port, size_t capacity) : port_(std::move(port)), capacity_(capacity) {}

  const Port& port() const { return port_; }

  // Throws unless the next run can take a value of this type.
  void CheckNext(const ValueType& type) const;
  // Memory for the next value that is not the current one's. If there is none of `size` bytes, it allocates `room`.
  // A task that updates in place will not need a second buffer.
  Buffer Spare(const StoreSet& stores, Space space, size_t size, size_t room, bool is_updated_in_place,
               const RunControl& control);
  bool Owns(const Buffer& buffer) const;
  // After a run has succeeded.
  void Advance();
  // After one has failed.
  void Abandon(bool is_spoilt);
  // All but the one that holds the current value.
  void FreeOtherSpares();

  Tensor current;           // Without data before the first run.
  bool is_initial = false;  // The run in progress has made `current`, at sizes that follow from its inputs.
  Tensor next;
  bool is_lost = false;

 private:
  Port port_;
  size_t capacity_;
  std::array<Buffer, 2> spares_;
};

}  // namespace mortise::host
