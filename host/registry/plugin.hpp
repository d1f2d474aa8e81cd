#pragma once

#include <span>

#include "base/log.hpp"
#include "mortise/abi.h"
#include "registry/loading/snapshot.hpp"

namespace mortise::host {

// The stores that a library has made for us.
class Plugin {
 public:
  // Throws the reason why the file is no plugin.
  Plugin(const Snapshot& snapshot, const MortiseServices& services, const Log& log);
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  ~Plugin();

  std::span<const MortiseStore* const> stores() const { return {plugin_.stores, plugin_.store_count}; }

 private:
  MortisePlugin plugin_{};
};

}  // namespace mortise::host
