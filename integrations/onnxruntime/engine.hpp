#pragma once

#include <map>
#include <string>

#include "options.hpp"
#include "part.hpp"

namespace mortise::ort {

struct NodeSupport {
  bool is_supported;
  bool is_work;
  std::string refusals;
};

// Mortise, with one session's options.
class Engine {
 public:
  // Throws if they are wrong.
  explicit Engine(const ProviderOptions& options);

  const Host& host() const { return host_; }
  // By the name of each node's first output. Nodes that are folded away are left out.
  std::map<std::string, NodeSupport> FindSupport(const Part& part, const std::string& data_path) const;
  Session Open(const Part& part, const std::string& data_path) const;

 private:
  Host host_;
  SessionOptions to_claim_;
  SessionOptions to_run_;
};

}  // namespace mortise::ort
