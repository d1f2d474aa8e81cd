// Puts one operator, or one kind of group, through all the cases that its recipes give.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/check/attempt.hpp"
#include "tools/check/coverage.hpp"

namespace mortise::host {

struct Subject {
  std::string domain;
  std::string type;
  // For a group: its type, what follows the operator in it, and by recipe a row in which it has formed.
  std::string group;
  std::vector<Chain> chains;
  std::map<size_t, Row> hints;
};

struct Examination {
  // A failure, kPassed, or else the furthest that any case came.
  StepResult result{Outcome::kInvalid};
  std::optional<Attempt> failed;  // Shrunk.
  Coverage coverage;
  std::map<size_t, Row> anchors;  // By recipe, a row that is accepted.
};

class Examiner {
 public:
  // Both must outlive it.
  Examiner(const Prover& prover, const Store& store) : prover_(prover), store_(store) {}

  Examination Examine(const Subject& subject);

 private:
  const Prover& prover_;
  const Store& store_;
  std::vector<Variant> with_weights_;  // From the subjects so far. Later ones share weights with them.
};

// Those of an operator, at the versions that the store lists if it lists any.
std::vector<std::shared_ptr<const CaseSpace>> SpacesOf(const Subject& subject, const Store& store);

}  // namespace mortise::host
