#include "runtime/run_state.hpp"

#include <cstring>
#include <limits>

#include "base/guarded.hpp"
#include "base/memory.hpp"
#include "graph/narrow.hpp"
#include "registry/task.hpp"

namespace mortise::host {
namespace {

char* AddressOf(const MortiseValue& value) { return static_cast<char*>(value.handle) + value.offset; }

}  // namespace

RunState::RunState(const CompiledModel& compiled, Tracer* tracer)
    : compiled_(compiled),
      stores_(*compiled.stores),
      tracer_(tracer),
      work_(stores_.size()),
      slots_(compiled.model.values.size()),
      is_used_(slots_.size()),
      streams_(stores_.size()) {
  if (tracer != nullptr) traced_pool_.emplace(stores_.pool(), *tracer);
  contexts_.assign(stores_.size(),
                   {sizeof(MortiseRunContext), nullptr, traced_pool_ ? &traced_pool_->abi() : &stores_.pool()});
}

void RunState::Begin(RunControl control) {
  control_ = control;
  for (MortiseRunContext& context : contexts_) context.cancelled = control.cancelled;
}

Tensor& RunState::Slot(ValueId id) {
  if (!is_used_[id]) used_.push_back(id);
  is_used_[id] = true;
  return slots_[id];
}

void RunState::ReleaseAll() {
  for (const ValueId id : used_) Release(id);
}

void RunState::Execute(const std::shared_ptr<const Plan>& plan) {
  if (bound_ != plan) Bind(plan);
  for (const size_t index : slot_operands_) {
    const Tensor& tensor = slots_[plan->operands[index].index];
    operands_[index].handle = tensor.data.get();
    operands_[index].byte_size = tensor.byte_size;
  }
  for (size_t store = 0; store < work_.size(); ++store) work_[store].tasks += plan->launch_counts[store];
  next_sight_ = 0;
  const MortiseLaunch* launch = launches_.data();
  const Step* const end = plan->steps.data() + plan->steps.size();
  // The clock costs as much as a small task, so it is read only where the store changes.
  Clock::time_point start = Clock::now();
  for (const Step* step = plan->steps.data(); step != end;) {
    const StoreId store = step->store;
    try {
      for (; step != end && step->store == store; ++step, ++launch) {
        control_.ThrowIfCancelled();
        tracer_ == nullptr ? Perform(*plan, *step, *launch) : PerformTraced(*plan, *step, *launch);
      }
    } catch (...) {
      WaitForAll();
      throw;
    }
    const Clock::time_point began = std::exchange(start, Clock::now());
    if (store != kHostStore) work_[store].time += start - began;
  }
}

inline void RunState::Perform(const Plan& plan, const Step& step, const MortiseLaunch& launch) {
  if (step.kind == Step::Kind::kLaunch) [[likely]] {
    if (MortiseStatus* status = step.task.launch(step.task.self, &launch)) Fail(step, Consume(status));
  } else if (step.kind == Step::Kind::kCopy) {
    Copy(step, launch);
  } else if (step.kind == Step::Kind::kWait) {
    Wait(plan, step);
  } else {
    Show(plan, launch);
  }
}

// Waiting after each step gives a device's tasks their own times, at the cost of their overlap with the host.
void RunState::PerformTraced(const Plan& plan, const Step& step, const MortiseLaunch& launch) {
  const Tracer::Interval time;
  Perform(plan, step, launch);
  if (step.kind == Step::Kind::kWait || step.kind == Step::Kind::kProbe) return;
  if (step.store != kHostStore && streams_[step.store]) Wait(plan, step);
  tracer_->OnStep(compiled_, step, time.UntilNow());
}

void RunState::Show(const Plan& plan, const MortiseLaunch& launch) {
  const Sight& sight = plan.sights[next_sight_];
  std::vector<Tensor> operands(sight.types.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    const MortiseValue* value = launch.inputs[i];
    if (value == nullptr) continue;
    Tensor held{sight.types[i], {std::shared_ptr<void>(), AddressOf(*value)}, value->byte_size};
    held.type.data_type = static_cast<DataType>(value->data_type);
    operands[i] = ChangeWidth(held, sight.types[i].data_type);
  }
  plan.watches[next_sight_++]->See(control_.number, sight, operands);
}

// Work in flight may use tensors that the caller is about to get back.
void RunState::WaitForAll() {
  uint64_t ignored = 0;
  for (const std::unique_ptr<Stream>& stream : streams_) {
    if (stream) static_cast<void>(stream->Wait(ignored));
  }
}

void RunState::Bind(const std::shared_ptr<const Plan>& plan) {
  bound_ = nullptr;
  operands_.resize(plan->operands.size());
  operand_list_.resize(operands_.size());
  slot_operands_.clear();
  for (size_t i = 0; i < operands_.size(); ++i) {
    const Operand& operand = plan->operands[i];
    operands_[i] = operand.value;
    operand_list_[i] = operand.value.struct_size > 0 ? &operands_[i] : nullptr;
    if (operand.source == Operand::Source::kArena) operands_[i].handle = ArenaFor(plan->arenas[operand.index]);
    if (operand.source == Operand::Source::kSlot) slot_operands_.push_back(i);
  }
  launches_.clear();
  for (const Step& step : plan->steps) {
    const MortiseValue* const* inputs = &operand_list_[step.first_operand];
    launches_.push_back({.struct_size = sizeof(MortiseLaunch),
                         .inputs = inputs,
                         .input_count = step.input_count,
                         .outputs = inputs + step.input_count,
                         .output_count = step.output_count,
                         .workspace = inputs[step.input_count + step.output_count],
                         .context = step.store == kHostStore ? nullptr : ContextFor(step.store),
                         .id = launches_.size()});
  }
  bound_ = plan;
}

void* RunState::ArenaFor(const Arena& arena) {
  Buffer& buffer = arenas_[arena.space];
  if (buffer.size < arena.size || buffer.alignment < arena.alignment) {
    // A decoder's shapes grow a little at every step, and should not reallocate at each.
    const size_t size = buffer.handle ? std::max(arena.size + arena.size / 4, buffer.size) : arena.size;
    buffer = {};
    const auto on_device = [&] { return stores_[arena.space.store].Allocate(arena.space.id, size); };
    buffer = {arena.space == Space() ? AllocateShared(size, arena.alignment)
                                     : OnBehalfOf(stores_[arena.space.store], on_device),
              size, arena.alignment};
  }
  return buffer.handle.get();
}

const MortiseRunContext* RunState::ContextFor(StoreId store) {
  if (!streams_[store] && stores_[store].store().device()) {
    streams_[store] = OnBehalfOf(stores_[store], [&] { return std::make_unique<Stream>(stores_[store]); });
    contexts_[store].stream = streams_[store]->handle();
  }
  return &contexts_[store];
}

void RunState::Copy(const Step& step, const MortiseLaunch& operands) {
  const MortiseValue& from = *operands.inputs[0];
  const MortiseValue& to = *operands.outputs[0];
  if (step.store == kHostStore) {
    std::memcpy(AddressOf(to), AddressOf(from), to.byte_size);
  } else if (MortiseStatus* status = Guarded([&] { streams_[step.store]->Copy(from, to); })) {
    Fail(step, Consume(status));
  }
}

void RunState::Wait(const Plan& plan, const Step& step) {
  uint64_t failed = std::numeric_limits<uint64_t>::max();
  const Status status = streams_[step.store]->Wait(failed);
  if (status.ok()) return;
  if (failed < plan.steps.size() && plan.steps[failed].store == step.store) Fail(plan.steps[failed], status);
  Fail(step, {status.code(), StrCat("it, or work queued before it, failed: ", status.message())});
}

void RunState::Fail(const Step& step, const Status& status) {
  // It is too late for a refusal, so that is a plain failure.
  const Code code = status.code() == Code::kUnsupported ? Code::kFailed : status.code();
  ThrowFromStore(Describe(*step.node), stores_[step.store].name(), code, status.message());
}

}  // namespace mortise::host
