#include "runtime/graph_run.hpp"

#include <algorithm>

#include "graph/narrow.hpp"
#include "registry/single_op.hpp"
#include "runtime/control_flow.hpp"
#include "runtime/sequences.hpp"

namespace mortise::host {

bool GraphRun::Run(const Graph& graph) {
  control_.ThrowIfCancelled();
  Selection* selection = &graph == &model_.graph ? selection_ : nullptr;
  for (size_t position = 0; position < graph.nodes.size();) {
    if (selection != nullptr && selection->planner.Skips(position)) {
      ++position;
      continue;
    }
    const Node& node = graph.nodes[position];
    if (node.store == kHostStore) {
      if (!RunHostNode(graph, position++)) return false;
      continue;
    }
    auto planned = PlanFor({&graph, position}, selection);
    if (!planned) {
      refusals_ = std::move(planned.error());
      return false;
    }
    const std::shared_ptr<const Plan>& plan = *planned;
    if (plan->fetches.empty()) ++executable_.counters().segments;
    if (plan->single_op) {
      RunSingleOp(node, *plan->single_op);
    } else if (!plan->fetches.empty()) {
      for (const ValueId id : plan->fetches) ReadOnHost(id);
    } else {
      RunSteps(plan);
    }
    for (const ValueId id : plan->dying) state_.Release(id);
    position = plan->end;
  }
  return true;
}

OrRefusals<std::shared_ptr<const Plan>> GraphRun::PlanFor(PlanCache::Key key, Selection* selection) {
  if (std::shared_ptr<const Plan> plan = executable_.FindPlan(key, selection, state_.slots())) return plan;
  // Another run would need a new launcher, and so calls of the very stores that planning keeps busy.
  launcher_ = nullptr;
  return executable_.MakePlan(key, selection, state_.slots(), control_);
}

bool GraphRun::RunHostNode(const Graph& graph, size_t position) {
  const Node& node = graph.nodes[position];
  const Liveness& liveness = executable_.LivenessOf(graph);
  const auto run = [&] {
    if (node.is_control_flow()) return RunControlFlow(*this, node);
    RunSequenceOp(*this, node);
    return true;
  };
  if (!WithContext([&] { return Describe(node); }, run)) return false;
  Show(executable_.compiled().probes.After(node));
  node.ForEachRead([&](ValueId id) {
    if (!liveness.IsLiveAt(id, position + 1)) state_.Release(id);
  });
  return true;
}

void GraphRun::ReleaseOutputs(const Graph& subgraph) {
  const Liveness& liveness = executable_.LivenessOf(subgraph);
  for (const ValueId id : subgraph.outputs) {
    if (liveness.Owns(id)) state_.Release(id);
  }
}

const Tensor& GraphRun::ReadOnHost(ValueId id) {
  if (model_[id].constant) return *model_[id].constant;
  RunValue& value = state_.Slot(id);
  if (!value.is_on_host()) RunSteps(*PlanFor({nullptr, id}));
  if (!value.tensor.data && value.list) value.tensor = value.list->Flatten(value.tensor.type);
  return value.tensor;
}

const TensorList& GraphRun::ReadAsList(ValueId id) {
  RunValue& value = state_.Slot(id);
  if (!value.list) value.list.emplace(ReadOnHost(id));
  return *value.list;
}

void GraphRun::Write(ValueId id, RunValue value) {
  if (id == kAbsent) return;
  state_.Slot(id) = std::move(value);
  AdoptKind(id);
}

void GraphRun::Write(ValueId id, const Tensor& tensor) {
  if (id == kAbsent) return;
  RunValue& slot = state_.Slot(id);
  slot.Release();
  slot.tensor = tensor;
  slot.was_made_as_replica = false;
  slot.maker = nullptr;
  AdoptKind(id);
}

void GraphRun::WriteInput(ValueId id, const Tensor& tensor) {
  if (tensor.data.storage() == Storage()) return Write(id, tensor);
  RunValue& slot = state_.Slot(id);
  slot.Release();
  slot.tensor.type = tensor.type;
  slot.replicas.push_back({tensor.data, tensor.byte_size});
  slot.was_made_as_replica = true;
  slot.maker = &executable_.MakerOf(tensor.data.storage());
  AdoptKind(id);
}

void GraphRun::AdoptKind(ValueId id) {
  RunValue& slot = state_.Slot(id);
  const uint32_t optional = model_[id].type.kind & MORTISE_VALUE_OPTIONAL;
  if (slot.tensor.is_empty_optional() && optional == 0)
    Fail("the optional is empty, and '", model_[id].name, "' needs a value");
  // The ABI has optionals only in host memory.
  if (optional != 0 && !slot.replicas.empty()) {
    ReadOnHost(id);
    slot.replicas.clear();
  }
  slot.tensor.type.kind = (slot.tensor.type.kind & ~MORTISE_VALUE_OPTIONAL) | optional;
}

void GraphRun::Show(std::span<const Probe* const> probes) {
  for (const Probe* probe : probes) {
    ShapedProbe shaped{probe};
    std::vector<Tensor> operands;
    for (const ValueId id : probe->sources) {
      const Tensor held = id != kAbsent && Read(id).exists() ? ReadOnHost(id) : Tensor();
      const ValueType shown = held.data ? probe->Shown(model_, operands.size(), held.type) : ValueType();
      shaped.types.push_back(operands.emplace_back(ChangeWidth(held, shown.data_type)).type);
    }
    probe->observer->Load(model_, {&shaped, 1})->Observe(control_.number, shaped, operands);
  }
}

Replica GraphRun::BufferFor(const Binding& binding, int64_t length) {
  const size_t size = binding.varying != nullptr ? binding.varying->ByteSizeAt(length) : binding.size;
  switch (binding.kind) {
    case Binding::Kind::kHostCopy: {
      const Tensor& tensor = ReadOnHost(binding.value);
      return {tensor.data, tensor.byte_size};
    }
    case Binding::Kind::kReplica:
      return state_.slots()[binding.value].replicas[binding.index];
    case Binding::Kind::kFixed:
      return {binding.fixed, binding.size};
    case Binding::Kind::kComputed:
      binding.varying->WriteElements(length, &state_.computed[binding.index]);
      return {Buffer::Borrow(&state_.computed[binding.index], size), size};
    case Binding::Kind::kOutput:
      if (Buffer buffer = BufferForOutput(binding, size, length)) return {std::move(buffer), size};
      break;
    case Binding::Kind::kAllocated:
      break;
  }
  if (binding.storage.space != Space())
    return {executable_.buffers().Take(binding.storage.space, size, control_), size};
  return {Buffer::Allocate(size, std::max(binding.alignment, kAlignment)), size};
}

Buffer GraphRun::BufferForOutput(const Binding& binding, size_t size, int64_t length) {
  if (binding.varying != nullptr) {
    state_.type = binding.type;
    binding.varying->WriteDims(length, state_.type.shape->data());
  }
  const Buffer* input = binding.overwrites ? &state_.bound[*binding.overwrites].data : nullptr;
  return BufferAt(destinations_[binding.index],
                  {binding, binding.varying != nullptr ? state_.type : binding.type, size, input}, *this);
}

void GraphRun::RunSteps(const std::shared_ptr<const Plan>& plan) {
  if (!launcher_) launcher_ = executable_.BorrowLauncher();
  std::vector<Replica>& buffers = state_.bound;
  const int64_t length = plan->lengths ? *plan->lengths->In(state_.slots()) : 0;
  if (state_.computed.size() < plan->computed_words) state_.computed.resize(plan->computed_words);
  for (const Binding& binding : plan->bindings) buffers.push_back(BufferFor(binding, length));
  launcher_->Execute(plan, length, buffers, control_, state_.usage);
  for (const Export& exported : plan->exports) {
    RunValue& slot = state_.Slot(exported.value);
    slot.Release();
    slot.maker = exported.maker;
    slot.was_made_as_replica = !exported.known && exported.copies[0].storage != Storage();
    slot.tensor.type = exported.type;
    if (exported.known) slot.tensor = *exported.known;
    if (exported.varying != nullptr) exported.varying->WriteDims(length, slot.tensor.type.shape->data());
    for (const auto& [binding, storage, planned_size] : exported.copies) {
      const size_t byte_size = exported.varying != nullptr ? exported.varying->ByteSizeAt(length) : planned_size;
      Buffer buffer = buffers[binding].data.WithFormat(storage.format);
      if (storage == Storage()) {
        slot.tensor.data = std::move(buffer);
        slot.tensor.byte_size = byte_size;
      } else {
        slot.replicas.push_back({std::move(buffer), byte_size});
      }
    }
  }
  buffers.clear();
}

void GraphRun::RunSingleOp(const Node& node, const SingleOp& single_op) {
  std::vector<const Tensor*> inputs;
  inputs.reserve(node.inputs.size());
  for (const ValueId id : node.inputs) inputs.push_back(id == kAbsent ? nullptr : &ReadOnHost(id));
  const StoreSet& stores = executable_.stores();
  const Tracer::Interval start;
  const std::vector<Tensor> results =
      *OnStore(node, stores[node.store], [&] { return single_op.Run(inputs, stores.pool()); });
  for (size_t i = 0; i < results.size(); ++i) Write(node.outputs[i], results[i]);
  const Tracer::Interval time = start.UntilNow();
  StoreUsage& usage = state_.usage[node.store];
  usage = {usage.tasks + 1, usage.time + (time.end - time.start)};
  if (Tracer* tracer = executable_.tracer())
    tracer->OnStep(executable_.compiled(), {Step::Kind::kLaunch, node.store, &node}, time);
  Show(executable_.compiled().probes.After(node));
}

}  // namespace mortise::host
