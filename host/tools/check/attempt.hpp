// A generated case as the choices that it is made of, which can be varied and shrunk.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "tools/check/generate/scenario.hpp"
#include "tools/check/trial.hpp"

namespace mortise::host {

struct Variant {
  std::optional<Sketch> ToSketch() const { return space->SketchOf(row, sizes); }

  std::shared_ptr<const CaseSpace> space;
  Row row;
  Sizes sizes;  // They override the row's.
};

struct Attempt {
  // Nothing if a choice does not apply.
  std::optional<Scenario> ToScenario() const;

  Variant first;
  std::optional<Variant> twin;
  Sharing sharing = Sharing::kAll;
  std::vector<Sizes> later;  // Each overrides some of the first's.
  Rigour rigour = Rigour::kPlain;
};

// Runs attempts as steps of the journal. Both must outlive it.
class Prover {
 public:
  Prover(const Bench& bench, Journal& journal) : bench_(bench), journal_(journal) {}

  const Bench& bench() const { return bench_; }
  Journal& journal() const { return journal_; }

  StepResult Probe(const Attempt& attempt) const;
  StepResult Try(const Attempt& attempt) const;
  Case CaseOf(const Attempt& attempt) const;

  // Makes a failed attempt as plain and as small as it will go while it still fails. `result` follows it.
  Attempt Shrink(Attempt attempt, const Row& anchor, StepResult& result) const;

 private:
  const Bench& bench_;
  Journal& journal_;
};

}  // namespace mortise::host
