// Once per model: infer, fold, rewrite, place and compile.
#pragma once

#include <memory>
#include <unordered_set>
#include <vector>

#include "compiler/compilation.hpp"
#include "compiler/probes.hpp"
#include "compiler/task_record.hpp"

namespace mortise::host {

// Whether to keep what the stores answer, so that it can be saved.
enum class Recording { kOff, kOn };

// A model whose nodes all have a store. Plans point into it, so it stays where it is.
struct CompiledModel {
  CompiledModel(Model placed, std::shared_ptr<const StoreSet> store_set)
      : stores(std::move(store_set)), model(std::move(placed)), work(stores->size()) {}
  CompiledModel(const CompiledModel&) = delete;
  CompiledModel& operator=(const CompiledModel&) = delete;

  std::shared_ptr<const StoreSet> stores;  // First, so that it outlives the memory that they gave.
  Model model;
  std::vector<StoreWork> work;  // By store.
  Probes probes;
  std::unordered_set<ValueId> state;  // The inputs and outputs that runs carry.
  size_t state_capacity = 0;          // How long one may grow, or 0 for no limit.
  Recording recording = Recording::kOff;
  bool is_closed = false;  // It has every task that it can need, and has let go of the weights to make others.
};

// Or else all the nodes that stores' CompileOp gives back.
OrRefusals<std::unique_ptr<CompiledModel>> CompileModel(Model source, std::shared_ptr<const StoreSet> stores,
                                                        const CompileOptions& options, const Denials& denials,
                                                        Recording recording);

// The last step of that: CompileOp, for the nodes that have not had it.
LateRefusals CompileNewNodes(CompiledModel& compiled);

// Frees the large constants for which `is_needed` is false. Small ones and int64 ones stay, since shape rules read
// them.
void DropConstants(Model& model, const std::function<bool(ValueId)>& is_needed);

}  // namespace mortise::host
