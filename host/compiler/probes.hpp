#pragma once

#include <deque>
#include <unordered_map>

#include "base/log.hpp"
#include "compiler/observer.hpp"

namespace mortise::host {

// The probes of one compilation, and when each is due.
class Probes {
 public:
  // Before any pass, since it keeps values from being fused away.
  void AddForUsersNodes(Model& source, const Observers& observers, const Log& log);
  // After placement.
  void Attach(const Model& placed, const Log& log);

  bool empty() const { return all_.empty(); }
  std::span<const Probe* const> After(const Node& node) const { return Due(&node); }
  // Of the model's inputs, and of nodes that were folded.
  std::span<const Probe* const> AtStart() const { return Due(nullptr); }

 private:
  using ObserverInterest = std::pair<Observer*, Observer::Interest>;

  std::span<const Probe* const> Due(const Node* node) const;
  Probe& Add(Observer& observer, const Observer::Interest& interest, const Node& node);

  std::deque<Probe> all_;
  std::vector<ObserverInterest> interests_;
  std::unordered_map<const Node*, std::vector<const Probe*>> due_;
};

}  // namespace mortise::host
