// What a case should give, and how near a store must come. docs/check-plugin.md gives the rules.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "registry/registry.hpp"
#include "tools/check/case.hpp"
#include "tools/check/journal.hpp"

namespace mortise::host {

class Session;

class Expectation {
 public:
  // Runs the reference, fills in the outputs that the case lacks, and drops the data sets that are an error. The case
  // must outlive it.
  Expectation(const std::shared_ptr<const Registry>& reference, std::string precision, Case& test);
  ~Expectation();

  // kPassed if there is something to compare with, and otherwise kInvalid or kUnchecked.
  Outcome outcome() const { return outcome_; }
  bool can_reference_run() const { return !magnitudes_.empty(); }

  // Throws `failure` and the worst values, unless `got` is right as that output of that data set.
  void Check(size_t data_set, size_t output, const Tensor& got, std::string_view failure) const;
  void Check(size_t data_set, const Tensors& got, std::string_view failure) const;

 private:
  void OpenReference(const std::shared_ptr<const Registry>& reference);
  void RunReference();
  bool IsWithinOneStep(const Tensor& got, const Tensor& wanted) const;
  double Sensitivity(size_t data_set, size_t output, double share) const;

  std::string precision_;
  Case& test_;
  std::unique_ptr<Session> session_;  // Its outputs are the model's, and then the values inside it.
  Outcome outcome_ = Outcome::kPassed;
  size_t output_count_ = 0;
  size_t node_count_ = 1;
  double terms_ = 1;
  bool is_deterministic_ = true;
  bool combines_ = false;  // Whether a node makes an element of many.
  bool quantizes_ = false;
  double permitted_error_ = 0;
  std::vector<double> magnitudes_;  // For each data set, the largest on the way to its outputs.
};

}  // namespace mortise::host
