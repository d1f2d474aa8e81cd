#include "runtime/launcher.hpp"

#include <limits>

#include "base/guarded.hpp"
#include "base/memory.hpp"
#include "graph/narrow.hpp"
#include "registry/task.hpp"
#include "runtime/buffer_pool.hpp"

namespace mortise::host {
namespace {

char* AddressOf(const MortiseValue& value) { return static_cast<char*>(value.handle) + value.offset; }

}  // namespace

Launcher::Launcher(const CompiledModel& compiled, Tracer* tracer)
    : compiled_(compiled), stores_(*compiled.stores), tracer_(tracer), streams_(stores_.size()) {
  if (tracer != nullptr) traced_pool_.emplace(stores_.pool(), *tracer);
  contexts_.assign(stores_.size(),
                   {sizeof(MortiseRunContext), nullptr, traced_pool_ ? &traced_pool_->abi() : &stores_.pool()});
}

void Launcher::Execute(const std::shared_ptr<const Plan>& plan, int64_t length, std::span<const Replica> bound,
                       const RunControl& control, std::span<StoreUsage> usage) {
  control_ = control;
  for (MortiseRunContext& context : contexts_) context.cancelled = control.cancelled;
  if (resolved_ != plan) Resolve(plan);
  for (const size_t index : bound_operands_) {
    const int32_t binding = plan->operands[index].index;
    operands_[index].handle = bound[binding].data.get();
    if (plan->bindings[binding].size == 0) operands_[index].byte_size = bound[binding].byte_size;
  }
  SetLength(*plan, length);
  for (size_t store = 0; store < usage.size(); ++store) usage[store].tasks += plan->launch_counts[store];
  next_probe_ = 0;
  const MortiseLaunch* launch = launches_.data();
  const Step* const end = plan->steps.data() + plan->steps.size();
  // The clock costs as much as a small task, so it is read only where the store changes.
  Clock::time_point start = Clock::now();
  for (const Step* step = plan->steps.data(); step != end;) {
    const StoreId store = step->store;
    try {
      for (; step != end && step->store == store; ++step, ++launch) {
        control.ThrowIfCancelled();
        // Stores allocate their tasks one by one, so the processor cannot guess where the next lies.
        if (step + 1 != end) __builtin_prefetch(step[1].task.self);
        tracer_ == nullptr ? Perform(*plan, *step, *launch) : PerformTraced(*plan, *step, *launch);
      }
    } catch (...) {
      WaitForAll();
      throw;
    }
    const Clock::time_point began = std::exchange(start, Clock::now());
    if (store != kHostStore) usage[store].time += start - began;
  }
}

inline void Launcher::Perform(const Plan& plan, const Step& step, const MortiseLaunch& launch) {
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
void Launcher::PerformTraced(const Plan& plan, const Step& step, const MortiseLaunch& launch) {
  const Tracer::Interval time;
  Perform(plan, step, launch);
  if (step.kind == Step::Kind::kWait || step.kind == Step::Kind::kProbe) return;
  if (step.store != kHostStore && streams_[step.store]) Wait(plan, step);
  tracer_->OnStep(compiled_, step, time.UntilNow());
}

void Launcher::Show(const Plan& plan, const MortiseLaunch& launch) {
  const ShapedProbe& shaped = plan.probes[next_probe_];
  std::vector<Tensor> operands(shaped.types.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    const MortiseValue* value = launch.inputs[i];
    if (value == nullptr) continue;
    Tensor held{shaped.types[i], Buffer::Borrow(AddressOf(*value), value->byte_size), value->byte_size};
    held.type.data_type = static_cast<DataType>(value->data_type);
    operands[i] = ChangeWidth(held, shaped.types[i].data_type);
  }
  plan.observers[next_probe_++]->Observe(control_.number, shaped, operands);
}

// Work in flight may use tensors that the caller is about to get back.
void Launcher::WaitForAll() {
  uint64_t ignored = 0;
  for (const std::unique_ptr<Stream>& stream : streams_) {
    if (stream) static_cast<void>(stream->Wait(ignored));
  }
}

void Launcher::Resolve(const std::shared_ptr<const Plan>& plan) {
  resolved_ = nullptr;
  operands_.resize(plan->operands.size());
  operand_list_.resize(operands_.size());
  bound_operands_.clear();
  varying_operands_.clear();
  varying_dims_.clear();
  for (size_t i = 0; i < operands_.size(); ++i) {
    const Operand& operand = plan->operands[i];
    operands_[i] = operand.value;
    operand_list_[i] = operand.value.struct_size > 0 ? &operands_[i] : nullptr;
    if (operand.source == Operand::Source::kArena) operands_[i].handle = ArenaFor(plan->arenas[operand.index]);
    if (operand.source == Operand::Source::kBound) bound_operands_.push_back(i);
    if (operand.varying == nullptr) continue;
    varying_operands_.push_back(i);
    varying_dims_.resize(varying_dims_.size() + operand.varying->dims.size());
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
  resolved_ = plan;
}

void Launcher::SetLength(const Plan& plan, int64_t length) {
  int64_t* dims = varying_dims_.data();
  for (const size_t index : varying_operands_) {
    const Varying& varying = *plan.operands[index].varying;
    varying.WriteDims(length, dims);
    operands_[index].dims = std::exchange(dims, dims + varying.dims.size());
    operands_[index].byte_size = varying.ByteSizeAt(length);
  }
}

void* Launcher::ArenaFor(const Arena& arena) {
  Buffer& buffer = arenas_[arena.space];
  const bool is_aligned = arena.space != Space() || reinterpret_cast<uintptr_t>(buffer.get()) % arena.alignment == 0;
  if (buffer.capacity() < arena.size || !is_aligned) {
    const size_t size = buffer ? std::max(WithRoomToGrow(arena.size), buffer.capacity()) : arena.size;
    buffer = {};
    buffer = stores_.Allocate(arena.space, size, arena.alignment, control_);
  }
  return buffer.get();
}

const MortiseRunContext* Launcher::ContextFor(StoreId store) {
  if (!streams_[store] && stores_[store].store().device()) {
    streams_[store] = OnBehalfOf(stores_[store], [&] { return std::make_unique<Stream>(stores_[store], control_); });
    contexts_[store].stream = streams_[store]->handle();
  }
  return &contexts_[store];
}

void Launcher::Copy(const Step& step, const MortiseLaunch& operands) {
  const MortiseValue& from = *operands.inputs[0];
  const MortiseValue& to = *operands.outputs[0];
  if (MortiseStatus* status = Guarded([&] { streams_[step.store]->Copy(from, to); })) {
    Fail(step, Consume(status));
  }
}

void Launcher::Wait(const Plan& plan, const Step& step) {
  uint64_t failed = std::numeric_limits<uint64_t>::max();
  const Status status = streams_[step.store]->Wait(failed);
  if (status.ok()) return;
  if (failed < plan.steps.size() && plan.steps[failed].store == step.store) Fail(plan.steps[failed], status);
  Fail(step, {status.code(), StrCat("it, or work queued before it, failed: ", status.message())});
}

void Launcher::Fail(const Step& step, const Status& status) {
  // It is too late for a refusal, so that is a plain failure.
  const Code code = status.code() == Code::kUnsupported ? Code::kFailed : status.code();
  ThrowFromStore(Describe(*step.node), stores_[step.store].name(), code, status.message());
}

}  // namespace mortise::host
