// One case on one store.
#pragma once

#include <memory>
#include <string>

#include "registry/registry.hpp"
#include "runtime/settings.hpp"
#include "tools/check/cases.hpp"

namespace mortise::host {

// Each registry holds the stores that ship. `subject` has the store under test in front of them.
struct Bench {
  std::shared_ptr<const Registry> subject;
  std::shared_ptr<const Registry> reference;
  std::string store;
  std::string precision;
};

enum class Outcome {
  kInvalid,  // The case is no valid model, or its inputs are an error.
  kRefused,
  kGivenBack,  // Accepted, and refused at a later stage.
  kUnchecked,  // Accepted, but the reference cannot run it.
  kPassed,
};

struct TrialResult {
  Outcome outcome;
  std::string reason;            // For a refusal.
  std::vector<std::string> ops;  // That the store ran.
};

// Fills in the expected outputs, if the reference can give them.
Outcome RunReference(const Bench& bench, Case& test);

// Runs the case between guards and compares it with what is expected. Throws what is wrong with the store.
TrialResult TryCase(const Bench& bench, Case& test);

// For a case that passed: the same from saved task bytes in a new session, and from several threads at once.
void TryReloaded(const Bench& bench, const Case& test);
void TryConcurrently(const Bench& bench, const Case& test);

}  // namespace mortise::host
