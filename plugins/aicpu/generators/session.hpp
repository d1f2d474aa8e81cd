// The only state that aicpu keeps between launches.
#pragma once

#include <atomic>
#include <map>
#include <string>
#include <utility>

#include "mortise/kernel.hpp"

namespace mortise::aicpu {

class Session final : public StoreSession {
 public:
  using StoreSession::StoreSession;

  // How often a random node has been launched. A node has a task for each shape and gear, and they all count here.
  // The counter lives as long as the session, and any thread may advance it.
  std::atomic<uint64_t>& LaunchesOf(Node node) {
    return launches_[{std::string(node.name()), std::string(node.Output(0).name())}];
  }

 private:
  std::map<std::pair<std::string, std::string>, std::atomic<uint64_t>> launches_;
};

}  // namespace mortise::aicpu
