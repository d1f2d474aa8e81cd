// Which nodes of a model the stores would take, for a caller that runs the others itself.
#pragma once

#include <string>
#include <vector>

#include "compiler/compilation.hpp"

namespace mortise::host {

// Of one node of the main graph, with all that it is split into and all that its subgraphs hold.
struct NodeSupport {
  std::string output;  // The name of its first.
  bool is_supported = true;
  bool is_work = false;
  std::vector<Refusal> refusals;
};

// It places the model as compiling would. Nodes that are folded, or that no output needs, are left out.
std::vector<NodeSupport> FindSupport(Model model, const StoreSet& stores, const CompileOptions& options);

}  // namespace mortise::host
