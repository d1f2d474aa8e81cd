// `run --expect`: outputs against files.
#pragma once

#include <vector>

#include "cli/command.hpp"
#include "cli/tensor_flag.hpp"
#include "tools/output/output.hpp"

namespace mortise::cli {

FlagGroup ExpectationFlags();

class Expectations {
 public:
  // Checks the flags, so that a mistake in them shows before the run.
  Expectations(const Session& session, const Arguments& arguments);

  // An entry for each --expect, with "name", "passed", "mismatches", "count" and "detail".
  Json Check(const std::vector<Tensor>& outputs) const;

 private:
  const Session& session_;
  const Arguments& arguments_;
  std::vector<TensorFlag> files_;
  double allowed_share_;
};

}  // namespace mortise::cli
