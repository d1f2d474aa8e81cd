// The one kind of memory that holds a value: under constants, arenas, the values of a run and the API's tensors alike.
#pragma once

#include <cstdint>
#include <memory>

#include "base/memory.hpp"
#include "mortise/abi.h"

namespace mortise::host {

// A position in the session's list of stores.
using StoreId = int32_t;
inline constexpr StoreId kUnplaced = -1;
inline constexpr StoreId kHostStore = -2;

// A memory space, by the store that owns it and that store's number for it. The default is host memory.
struct Space {
  StoreId store = kHostStore;
  int32_t id = MORTISE_HOST_MEMORY;

  static Space Of(StoreId store, int32_t id) { return id == MORTISE_HOST_MEMORY ? Space() : Space{store, id}; }
  auto operator<=>(const Space&) const = default;
};

// The order of elements. The default is ND, which is row-major. A private format means something only to its owner.
struct Format {
  int32_t id = MORTISE_FORMAT_ND;
  StoreId owner = kHostStore;

  static Format Of(StoreId store, int32_t id) { return {id, id >= MORTISE_FORMAT_PRIVATE ? store : kHostStore}; }
  auto operator<=>(const Format&) const = default;
};

// Where and how a value is kept. The default, ND in host memory, is the only one that the host itself can read.
struct Storage {
  Space space;
  Format format;

  auto operator<=>(const Storage&) const = default;
};

// Copies share the memory. One in a store's space must be gone before the session with that store is.
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::shared_ptr<void> handle, size_t capacity, Storage storage = {})
      : handle_(std::move(handle)), capacity_(capacity), storage_(storage) {}

  // Uninitialised host memory.
  static Buffer Allocate(size_t capacity, size_t alignment = kAlignment) {
    return {AllocateShared(capacity, alignment), capacity};
  }
  // Host memory that someone else keeps alive.
  static Buffer Borrow(void* address, size_t capacity) { return {{std::shared_ptr<void>(), address}, capacity}; }

  // An address in host memory, and otherwise whatever the store allocated.
  void* get() const { return handle_.get(); }
  explicit operator bool() const { return handle_ != nullptr; }
  // In bytes. A value in it may be smaller.
  size_t capacity() const { return capacity_; }
  const Storage& storage() const { return storage_; }
  // False for one that is borrowed.
  bool is_sole_owner() const { return handle_.use_count() == 1; }

  Buffer WithFormat(Format format) const { return {handle_, capacity_, {storage_.space, format}}; }
  // Some of its host memory. That keeps all of it alive.
  Buffer Part(size_t offset, size_t size) const { return {{handle_, static_cast<char*>(get()) + offset}, size}; }

 private:
  std::shared_ptr<void> handle_;
  size_t capacity_ = 0;
  Storage storage_;
};

}  // namespace mortise::host
