#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/overlaps.hpp"
#include "runtime/placed_tensor.hpp"
#include "runtime/state.hpp"

namespace mortise::host {

// One run as its caller asks for it. The inputs and outputs are those that are no state.
struct RunRequest {
  std::span<const PlacedTensor* const> inputs;
  // One that has data is filled, and must have the result's type and shape.
  std::span<PlacedTensor* const> outputs;
  // Null, or for each output that has no data the place where it is wanted. That is host memory where it is null.
  const char* const* places = nullptr;
  State* state = nullptr;                                            // Null for the session's own.
  const volatile int32_t* cancelled = &RunControl::kNeverCancelled;  // The run stops soon after it becomes nonzero.
  double time_limit_seconds = 0;
  const uint8_t* skipped_outputs = nullptr;  // Null, or nonzero for each output that is not wanted. Those have no data.
  const OutputAllocator* allocator = nullptr;
};

// Takes the caller's tensors and the state to whichever executable serves a run, and the results back. The next run
// reuses it, and so allocates nothing.
class Exchange {
 public:
  // `desc` has all of the model's inputs and outputs. Both arguments must outlive it.
  Exchange(const ModelDesc& desc, std::span<const StatePair> pairs);

  // The state is null if there are no pairs. The caller holds its turn.
  void Begin(const RunRequest& request, State* state);
  // After a run that has succeeded, the state moves on.
  void Commit();
  // Lets go of all tensors, and notes in the state what a run that failed has done to it. It needs no Begin.
  void End();

  // All the model's. Only their types may be read.
  std::span<const Tensor* const> inputs() const { return inputs_; }

  // Runs, or returns the refusals that stopped it.
  [[nodiscard]] LateRefusals RunOn(const std::shared_ptr<Executable>& executable, const RunControl& control);
  // After a failure: whether the inputs are as they were.
  bool can_run_again() const;
  // The same in words, to end the error with. Empty if the run had no state and nothing in place.
  std::string WhatSurvives(bool has_state) const;

 private:
  void BringInputs(const StoreSet& stores);
  void SetDestinations(const Executable& executable);
  void TakeOutputs(const Executable& executable);

  const ModelDesc& desc_;
  std::span<const StatePair> pairs_;
  std::vector<size_t> input_positions_;  // Of the request's among the model's.
  std::vector<size_t> output_positions_;
  const RunRequest* request_ = nullptr;
  State* state_ = nullptr;
  std::vector<const Tensor*> inputs_;
  std::vector<Destination> destinations_;
  // By the request's positions: stand-ins for the tensors in the memory of another session's stores, and for new ones.
  std::vector<Tensor> foreign_inputs_;
  std::vector<Tensor> foreign_outputs_;
  std::shared_ptr<const StoreSet> stores_;  // Of the last attempt, whose memory the destinations may hold.
  OverlapFinder overlaps_;
};

}  // namespace mortise::host
