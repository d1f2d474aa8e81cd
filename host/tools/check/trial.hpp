// One case on one store.
#pragma once

#include <memory>
#include <string>

#include "compiler/compilation.hpp"
#include "registry/store_set.hpp"
#include "tools/check/case.hpp"
#include "tools/check/journal.hpp"

namespace mortise::host {

// Each registry holds the stores that ship. `subject` has the store under test in front of them.
struct Bench {
  // New sessions with the store under test and the references.
  std::shared_ptr<const StoreSet> OpenStores() const;
  // Such sessions for all probes, which are opened when first needed.
  const StoreSet& stores() const;
  CompileOptions options() const { return {.prefer = {store}, .allows_lower_precision = precision != "fp32"}; }

  std::shared_ptr<const Registry> subject;
  std::shared_ptr<const Registry> reference;
  std::string store;
  std::string precision;
  mutable std::shared_ptr<const StoreSet> opened_stores;
};

// Only asks whether the store takes the case's subjects, which needs no data and is much quicker than a trial.
StepResult ProbeCase(const Bench& bench, const Case& test);

enum class Rigour {
  kPlain,       // Each data set, the first also between guards.
  kDecoding,    // Also as state, with its buffers shared, and through one task for all its lengths.
  kReloaded,    // Also from saved task bytes in a new session.
  kConcurrent,  // Also from several threads at once.
};

// Fills in the case's expected outputs, and compares the store's with them. Throws what is wrong with the store.
StepResult TryCase(const Bench& bench, Case& test, Rigour rigour);

}  // namespace mortise::host
