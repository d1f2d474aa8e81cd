#include "runtime/destination.hpp"

#include <algorithm>

#include "runtime/graph_run.hpp"

namespace mortise::host {
namespace {

// A smaller state is not changed in place: a second buffer costs nothing, and lets it survive a run that fails.
constexpr size_t kSmallestSpoilableState = 64 << 10;

void RequireFit(const Destination& destination, const std::string& name, const ValueType& result) {
  const ValueType& given = destination.tensor->type;
  if (given == result) return;
  const bool has_grown = given.shape && result.shape && ElementCount(*result.shape) > ElementCount(*given.shape);
  if (destination.wish.overwrites == kAbsent || !has_grown)
    Reject("the tensor given for output '", name, "' is ", ToString(given), "; wanted ", ToString(result));
  Reject("output '", name, "' is ", ToString(result), ", past the capacity of the ", ToString(given),
         " that is given for it and for an input");
}

Buffer BufferOfState(Destination& destination, const OutputRequest& request, const GraphRun& run) {
  const Binding& binding = request.binding;
  Carried& state = *destination.state;
  state.CheckNext(request.type);
  const bool may_update = request.input != nullptr && (binding.only_appends || request.size >= kSmallestSpoilableState);
  // A plan for many lengths moves the state once, to where all of them fit.
  if (may_update && !state.is_initial && request.input->capacity() >= binding.size) {
    destination.has_spoilt_input = !binding.only_appends;
    state.FreeOtherSpares();
    return *request.input;
  }
  const bool grows_unplanned = binding.varying == nullptr && request.size > state.current.byte_size;
  const size_t room = grows_unplanned ? 2 * request.size : binding.size;
  return state.Spare(run.stores(), binding.storage.space, binding.size, room, may_update, run.control());
}

// The copy of a value that is in this storage, or null.
const Buffer* CopyIn(const RunValue& value, Storage storage) {
  if (storage == Storage()) return value.tensor.data ? &value.tensor.data : nullptr;
  const auto found =
      std::ranges::find(value.replicas, storage, [](const Replica& each) { return each.data.storage(); });
  return found != value.replicas.end() ? &found->data : nullptr;
}

bool IsAlreadyIn(const RunValue& value, const Buffer& buffer) {
  const Buffer* copy = buffer ? CopyIn(value, buffer.storage()) : nullptr;
  return copy != nullptr && copy->get() == buffer.get();
}

// Bytes that anything else holds are an input's, a constant's or another output's.
Tensor Exclusive(GraphRun& run, ValueId id) {
  const Tensor& result = run.ReadOnHost(id);
  return !run.model()[id].constant && result.data.is_sole_owner() ? result : result.Clone();
}

void Fill(const GraphRun& run, const Tensor& result, const Tensor& target) {
  if (target.data.storage() != Storage()) return CopyNow(run.stores(), result, target);
  std::ranges::copy(result.bytes(), static_cast<char*>(target.data.get()));
}

void Carry(GraphRun& run, ValueId id, Carried& state) {
  const RunValue& value = run.Slot(id);
  const bool is_replica = value.was_made_as_replica && !value.replicas.empty();
  const Buffer& original = is_replica ? value.replicas[0].data : value.tensor.data;
  if (state.Owns(original) || original.is_sole_owner()) {
    state.next.type = value.tensor.type;
    state.next.data = original;
    state.next.byte_size = is_replica ? value.replicas[0].byte_size : value.tensor.byte_size;
  } else {
    state.next = run.ReadOnHost(id).Clone();
  }
  state.CheckNext(state.next.type);
}

// The caller may keep it for longer than the pool of the run's buffers lives.
void AllocatePending(Destination& destination, const ValueType& type, size_t size, const GraphRun& run) {
  destination.pending = {type, run.stores().Allocate(destination.wish.space, size, kAlignment, run.control()), size};
}

// From then on the output is like one that the caller gave.
Buffer AskCaller(const Destination& destination, const OutputRequest& request) {
  if (destination.allocator == nullptr) return {};
  void* address = (*destination.allocator)(destination.position, request.type, request.size);
  if (address != nullptr) *destination.tensor = {request.type, Buffer::Borrow(address, request.size), request.size};
  return destination.tensor->data;
}

// The new tensor of an output for which the caller gave none.
Tensor HandOver(GraphRun& run, ValueId id, Destination& destination) {
  if (destination.wish.space == Space()) return Exclusive(run, id);
  if (!IsAlreadyIn(run.Slot(id), destination.pending.data)) {
    const Tensor& result = run.ReadOnHost(id);
    if (!result.type.is_plannable()) Reject("output '", run.model()[id].name, "' can be only in host memory");
    AllocatePending(destination, result.type, result.byte_size, run);
    Fill(run, result, destination.pending);
  }
  return std::exchange(destination.pending, {});
}

}  // namespace

Buffer BufferAt(Destination& destination, const OutputRequest& request, const GraphRun& run) {
  if (destination.state != nullptr) return BufferOfState(destination, request, run);
  const Binding& binding = request.binding;
  const Tensor& given = *destination.tensor;
  if (!given.data) {
    if (destination.wish.space == Space()) return AskCaller(destination, request);
    AllocatePending(destination, request.type, request.size, run);
    return destination.pending.data;
  }
  if (!destination.overlaps_input) return given.type == request.type ? given.data : Buffer();
  RequireFit(destination, run.model()[run.model().graph.outputs[binding.index]].name, request.type);
  if (request.input == nullptr || request.input->get() != given.data.get()) return {};
  destination.has_spoilt_input = !binding.only_appends;
  return given.data;
}

void Deliver(GraphRun& run, std::span<Destination> destinations) {
  // A result may be an input's bytes, so with overlaps all are secured before any is copied.
  const bool has_overlaps = std::ranges::any_of(destinations, &Destination::overlaps_input);
  for (size_t i = 0; i < destinations.size(); ++i) {
    Destination& destination = destinations[i];
    if (destination.is_skipped) continue;
    const ValueId id = run.model().graph.outputs[i];
    if (destination.state != nullptr) {
      Carry(run, id, *destination.state);
    } else if (!destination.tensor->data) {
      *destination.tensor = HandOver(run, id, destination);
    } else if (const RunValue& value = run.Slot(id); IsAlreadyIn(value, destination.tensor->data)) {
      RequireFit(destination, run.model()[id].name, value.tensor.type);
    } else {
      const Tensor& result = run.ReadOnHost(id);
      RequireFit(destination, run.model()[id].name, result.type);
      if (result.byte_size != destination.tensor->byte_size) {
        Reject("the tensor given for output '", run.model()[id].name, "' has ", destination.tensor->byte_size,
               " bytes; wanted ", result.byte_size);
      }
      has_overlaps ? void(destination.pending = Exclusive(run, id)) : Fill(run, result, *destination.tensor);
    }
  }
  for (Destination& destination : destinations) {
    if (!has_overlaps || !destination.pending.data) continue;
    destination.has_spoilt_input = destination.overlaps_input;
    Fill(run, destination.pending, *destination.tensor);
  }
}

}  // namespace mortise::host
