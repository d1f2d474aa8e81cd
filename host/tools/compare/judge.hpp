// Runs some of a model's nodes by themselves, and says whether a store gives what the reference gave.
#pragma once

#include <optional>
#include <span>

#include "tools/compare/recorded_session.hpp"
#include "tools/compare/tolerance.hpp"
#include "tools/compare/units.hpp"

namespace mortise::host {

struct Judgement {
  Excerpt excerpt;  // With the inputs given, and the outputs wanted.
  Deviation deviation;
  double tolerance = 0;
  std::string failure;  // Empty if it is within the tolerance.
};

struct Finding {
  Judgement judgement;
  std::vector<const Node*> suspects;  // More than one if the store takes nothing that tells them apart.
};

class Judge {
 public:
  // It borrows the model and the session.
  Judge(const Model& source, Session& subject, std::string store, Settings reference, ChosenTolerance tolerance);

  // Nothing if the values lack some operand, or the store takes none of these nodes by themselves.
  std::optional<Judgement> Try(std::span<const Node* const> nodes, const std::set<ValueId>& outputs,
                               const Values& values) const;
  // The reverse, for a fault that shows only in the whole model: the reference is given the store's own inputs.
  std::optional<Judgement> TryInPlace(const Unit& unit, const Values& of_store) const;

  // The smallest run of the unit's nodes that still fails.
  Finding Narrow(const Unit& unit, Judgement whole, const Values& values) const;

 private:
  std::optional<Excerpt> Cut(std::span<const Node* const> nodes, const std::set<ValueId>& outputs,
                             const Values& values) const;
  std::optional<Values> Run(const Excerpt& excerpt, const Settings& settings, const std::string& wanted_store) const;
  Judgement Assess(Excerpt excerpt, const Values& got) const;
  double Sensitivity(Excerpt excerpt, ValueId output, double share) const;
  double SensitivityToBlocks(const Excerpt& excerpt, ValueId output) const;

  const Model& source_;
  Session& subject_;
  std::string store_;
  Settings reference_;
  ChosenTolerance chosen_;
};

}  // namespace mortise::host
