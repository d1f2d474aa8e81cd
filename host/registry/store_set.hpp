#pragma once

#include <memory>
#include <string>
#include <vector>

#include "registry/device_choice.hpp"
#include "registry/registry.hpp"
#include "registry/store_session.hpp"

namespace mortise::host {

// A host session's sessions with the stores, indexed by StoreId in name order, and its share of the threads.
class StoreSet {
 public:
  StoreSet(std::shared_ptr<const Registry> registry, const std::vector<std::string>& excluded, size_t threads,
           size_t thread_limit, const std::string& precision, const DeviceChoices& choices = {});

  StoreId size() const { return static_cast<StoreId>(sessions_.size()); }
  StoreSession& operator[](StoreId id) const { return *sessions_[id]; }
  // The stores that are not asked, and why.
  const std::vector<Refusal>& absent() const { return absent_; }
  // kUnplaced if there is none of that name.
  StoreId Find(const std::string& name) const;
  bool AnyLists(const Operator& op) const;
  // Those that list the operator, cheapest first and then by name.
  std::vector<StoreId> ByCost(const Operator& op) const;

  // The alignment is for host memory. A store aligns its own as it has declared.
  Buffer Allocate(Space space, size_t size, size_t alignment, const RunControl& control) const;

  // One thread of a session plans at a time. Its compilations may share constants, which planning uploads and adds to.
  Turnstile& planning() const { return planning_; }

  const Log& log() const { return registry_->log(); }
  const MortiseThreadPool& pool() const { return pool_.abi(); }

 private:
  std::shared_ptr<const Registry> registry_;
  mutable Turnstile planning_;
  ThreadPool pool_;
  std::vector<std::unique_ptr<StoreSession>> sessions_;
  std::vector<Refusal> absent_;
};

}  // namespace mortise::host
