// What the once-per-model passes share.
#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/tracer.hpp"
#include "compiler/late_refusal.hpp"
#include "compiler/observer.hpp"
#include "graph/graph.hpp"
#include "registry/store_set.hpp"

namespace mortise::host {

struct CompileOptions {
  std::vector<std::string> prefer;
  std::vector<std::string> require;
  bool optimize = true;
  bool allows_lower_precision = false;
  Observers observers;
  Tracer* tracer = nullptr;
};

struct Compilation {
  Model& model;
  const StoreSet& stores;
  const CompileOptions& options;
  const Denials& denials;
};

// Why the host does not even offer the node to the store, if there is a reason.
std::optional<std::string> WhyNotOffered(const Compilation& compilation, const Store& store, const Node& node);

// Offers one node, and returns the reason if the store does not take it.
std::optional<std::string> Ask(const Compilation& compilation, StoreId store, const Node& node);
// The second half of Ask, which is all that a group gets.
std::optional<std::string> AskAccuracy(const Compilation& compilation, StoreId store, const MortiseNode* node);

void AddRefusal(Node& node, const Refusal& refusal);
bool HasKnownInputs(const Model& model, const Node& node);
bool IsShapeArithmetic(const Model& model, const Node& node);

}  // namespace mortise::host
