// Every dealing with the store under test is a step, whose result is kept outside the process. If the store crashes or
// hangs, that becomes the step's result, and a new process starts the checks again. It takes the results of the steps
// so far from the journal, so it soon stands where the other stood. A crash can then be shrunk like any failure.
#pragma once

#include <functional>
#include <string>
#include <tuple>
#include <vector>

namespace mortise::host {

enum class Outcome : uint8_t {
  kInvalid,  // The case is no valid model, is too large, or its inputs are an error.
  kRefused,
  kGivenBack,  // Accepted, and refused at a later stage.
  kUnchecked,  // Accepted, but the reference cannot run it.
  kPassed,
  kFailed,
  kCrashed,
  kHung,
};

struct StepResult {
  Outcome outcome = Outcome::kPassed;
  std::string detail;
  std::vector<std::string> groups;  // The types of those that the store formed of the case's subjects.
  double amount = 0;                // From a probe, about how many operations a run takes. From a trial, its data sets.
  size_t lengths = 0;               // How many one task served.
  std::vector<std::string> granted;  // The kinds of shared buffer that were tried.

  bool has_failed() const { return outcome >= Outcome::kFailed; }
  auto fields(this auto& self) {
    return std::tie(self.outcome, self.detail, self.groups, self.amount, self.lengths, self.granted);
  }
};

// What is done between steps must follow from their results alone.
class Journal {
 public:
  // It is called with null before each step that is run, and then with its result.
  using Listener = std::function<void(const StepResult*)>;

  Journal(std::vector<StepResult> earlier, Listener listener)
      : earlier_(std::move(earlier)), listener_(std::move(listener)) {}

  // Whatever `body` throws is a failure.
  StepResult Step(const std::function<StepResult()>& body);
  // Fails the step in progress, or else the next, for something that the host has only warned of.
  void Blame(std::string message) { blame_ = std::move(message); }

 private:
  std::vector<StepResult> earlier_;
  Listener listener_;
  size_t position_ = 0;
  std::string blame_;
};

}  // namespace mortise::host
