#include "runtime/exchange.hpp"

#include <algorithm>

namespace mortise::host {
namespace {

// Leaves the shape's memory for the next run.
void Point(Tensor& stand_in, const Tensor& original, Buffer data) {
  stand_in.type = original.type;
  stand_in.data = std::move(data);
  stand_in.byte_size = original.byte_size;
}

}  // namespace

Exchange::Exchange(const ModelDesc& desc, std::span<const StatePair> pairs)
    : desc_(desc),
      pairs_(pairs),
      input_positions_(PositionsWithoutState(desc.inputs.size(), pairs, &StatePair::input)),
      output_positions_(PositionsWithoutState(desc.outputs.size(), pairs, &StatePair::output)),
      inputs_(desc.inputs.size()),
      foreign_inputs_(input_positions_.size()),
      foreign_outputs_(output_positions_.size()) {}

void Exchange::Begin(const RunRequest& request, State* state) {
  request_ = &request;
  state_ = state;
  destinations_.resize(desc_.outputs.size());
  for (size_t i = 0; i < input_positions_.size(); ++i) inputs_[input_positions_[i]] = &request.inputs[i]->tensor;
  if (state == nullptr) return;

  const std::span<Carried> values = state->values();
  for (size_t i = 0; i < pairs_.size(); ++i) {
    destinations_[pairs_[i].output].state = &values[i];
    inputs_[pairs_[i].input] = nullptr;
  }
  if (state->is_lost()) Throw(Code::kFailed, "an earlier run has failed");
  // The sizes of initial values follow from the caller's inputs alone, so those go in first.
  for (size_t i = 0; i < pairs_.size(); ++i) {
    if (values[i].current.data) continue;
    values[i].current = InitialState(desc_, pairs_[i], inputs_);
    values[i].is_initial = true;
  }
  for (size_t i = 0; i < pairs_.size(); ++i) inputs_[pairs_[i].input] = &values[i].current;
}

void Exchange::Commit() {
  for (Destination& destination : destinations_) {
    if (destination.state != nullptr) std::exchange(destination.state, nullptr)->Advance();
  }
}

void Exchange::End() {
  for (const Destination& destination : destinations_) {
    if (destination.state != nullptr) destination.state->Abandon(destination.has_spoilt_input);
  }
  destinations_.clear();
  state_ = nullptr;
  for (std::vector<Tensor>* stand_ins : {&foreign_inputs_, &foreign_outputs_}) {
    for (Tensor& stand_in : *stand_ins) stand_in.data = {};
  }
  stores_ = nullptr;
}

LateRefusals Exchange::RunOn(const std::shared_ptr<Executable>& executable, const RunControl& control) {
  if (state_ != nullptr) state_->MoveTo(executable);
  BringInputs(executable->stores());
  SetDestinations(*executable);
  overlaps_.Mark(*executable, inputs_, destinations_);
  try {
    if (LateRefusals refusals = executable->Run(inputs_, destinations_, control); !refusals.empty()) return refusals;
  } catch (const StoreLost& lost) {
    if (state_ != nullptr) state_->LoseWhatIsIn(lost.store);
    throw;
  }
  TakeOutputs(*executable);
  return {};
}

void Exchange::BringInputs(const StoreSet& stores) {
  for (size_t i = 0; i < input_positions_.size(); ++i) {
    const PlacedTensor& given = *request_->inputs[i];
    const bool is_foreign = given.stores && given.stores.get() != &stores;
    inputs_[input_positions_[i]] = is_foreign ? &foreign_inputs_[i] : &given.tensor;
    if (!is_foreign) continue;
    const std::optional<Buffer> seen = given.SeenBy(stores);
    Point(foreign_inputs_[i], given.tensor, seen ? *seen : given.OnHost().data);
  }
}

void Exchange::SetDestinations(const Executable& executable) {
  const StoreSet& stores = executable.stores();
  const Model& model = executable.model();
  for (size_t i = 0; i < output_positions_.size(); ++i) {
    PlacedTensor& given = *request_->outputs[i];
    Destination& destination = destinations_[output_positions_[i]] = {&foreign_outputs_[i]};
    Tensor& stand_in = foreign_outputs_[i];
    stand_in.data = {};
    destination.is_skipped = request_->skipped_outputs != nullptr && request_->skipped_outputs[i] != 0;
    if (destination.is_skipped) continue;
    if (!given.tensor.data) {
      const char* place = request_->places != nullptr ? request_->places[i] : nullptr;
      if (place != nullptr) destination.wish.space = FindPlace(stores, place);
      destination.allocator = request_->allocator;
      destination.position = i;
      continue;
    }
    if (!given.stores || given.stores.get() == &stores) {
      destination.tensor = &given.tensor;
    } else {
      const std::optional<Buffer> seen = given.SeenBy(stores);
      if (!seen) destination.copied_to = &given;
      Point(stand_in, given.tensor, seen ? *seen : Buffer::Allocate(given.tensor.byte_size));
    }
    destination.wish.space = destination.tensor->data.storage().space;
  }
  stores_ = executable.compiled().stores;
  for (const StatePair& pair : pairs_) {
    Destination& destination = destinations_[pair.output];
    destination.wish = {.stays_as_made = true, .overwrites = model.graph.inputs[pair.input]};
  }
}

void Exchange::TakeOutputs(const Executable& executable) {
  for (size_t i = 0; i < output_positions_.size(); ++i) {
    PlacedTensor& given = *request_->outputs[i];
    Tensor& stand_in = foreign_outputs_[i];
    if (!given.tensor.data) {
      if (stand_in.data.storage().space != Space()) given.stores = executable.compiled().stores;
      given.tensor = std::move(stand_in);
    } else if (destinations_[output_positions_[i]].copied_to != nullptr) {
      CopyTensor({nullptr, stand_in}, given);
    }
  }
}

bool Exchange::can_run_again() const {
  return std::ranges::none_of(destinations_, &Destination::has_spoilt_input) &&
         (state_ == nullptr || !state_->is_lost());
}

std::string Exchange::WhatSurvives(bool has_state) const {
  if (has_state)
    return can_run_again() ? "; the state is as it was before this run" : "; the state is lost, so reset it";
  if (std::ranges::none_of(destinations_, &Destination::overlaps_input)) return "";
  return can_run_again() ? "; the tensors that are both input and output still serve as inputs"
                         : "; the tensors that are both input and output may be partly overwritten";
}

}  // namespace mortise::host
