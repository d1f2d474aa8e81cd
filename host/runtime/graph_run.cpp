#include "runtime/graph_run.hpp"

#include <algorithm>

#include "base/memory.hpp"
#include "graph/narrow.hpp"
#include "registry/single_op.hpp"
#include "runtime/control_flow.hpp"

namespace mortise::host {

void GraphRun::Run(const Graph& graph) {
  const Probes& probes = executable_.compiled().probes;
  state_.control().ThrowIfCancelled();
  for (size_t position = 0; position < graph.nodes.size();) {
    const Node& node = graph.nodes[position];
    if (node.store == kHostStore) {
      WriteOutputs(node, WithContext([&] { return Describe(node); }, [&] { return RunControlFlow(*this, node); }));
      Show(probes.After(node));
      ++position;
      node.ForEachRead([&](ValueId id) {
        if (!executable_.PlannerOf(graph).IsLiveAt(id, position)) state_.Release(id);
      });
      continue;
    }
    const std::shared_ptr<const Plan> plan = executable_.PlanFor(graph, position, state_.slots());
    if (plan->single_op) {
      RunSingleOp(node, *plan->single_op);
      Show(probes.After(node));
    } else {
      RunStretch(plan);
    }
    for (const ValueId id : plan->dying) state_.Release(id);
    position = plan->end;
  }
}

std::vector<Tensor> GraphRun::Call(const Graph& subgraph, const std::vector<Tensor>& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) Write(subgraph.inputs[i], inputs[i]);
  Run(subgraph);
  std::vector<Tensor> outputs;
  outputs.reserve(subgraph.outputs.size());
  for (const ValueId id : subgraph.outputs) outputs.push_back(Read(id));
  return outputs;
}

void GraphRun::Write(ValueId id, const Tensor& tensor) {
  const uint32_t optional = model_[id].type.kind & MORTISE_VALUE_OPTIONAL;
  if (tensor.is_empty_optional() && optional == 0) Throw(Code::kFailed, "'", model_[id].name, "' is an empty optional");
  Tensor& slot = state_.Slot(id) = tensor;
  slot.type.kind = (slot.type.kind & ~MORTISE_VALUE_OPTIONAL) | optional;
}

void GraphRun::Show(std::span<const Probe* const> probes) const {
  for (const Probe* probe : probes) {
    Sight sight{probe};
    std::vector<Tensor> operands;
    for (const ValueId id : probe->sources) {
      const Tensor held = id != kAbsent && Read(id).data ? Read(id) : Tensor();
      const ValueType shown = held.data ? probe->Shown(model_, operands.size(), held.type) : ValueType();
      sight.types.push_back(operands.emplace_back(ChangeWidth(held, shown.data_type)).type);
    }
    probe->watcher->Load(model_, {&sight, 1})->See(state_.control().number, sight, operands);
  }
}

void GraphRun::RunStretch(const std::shared_ptr<const Plan>& plan) {
  for (const Export& exported : plan->exports) {
    Tensor& slot = state_.Slot(exported.value);
    const Tensor* given = exported.output < destinations_.size() ? destinations_[exported.output] : nullptr;
    if (exported.known) {
      slot = *exported.known;
    } else if (given != nullptr && given->data && given->type == exported.type) {
      slot = *given;
    } else {
      slot.type = exported.type;
      slot.byte_size = exported.byte_size;
      slot.data = AllocateShared(slot.byte_size);
    }
  }
  state_.Execute(plan);
}

void GraphRun::RunSingleOp(const Node& node, const SingleOp& single_op) {
  std::vector<const Tensor*> inputs;
  inputs.reserve(node.inputs.size());
  for (const ValueId id : node.inputs) inputs.push_back(id == kAbsent ? nullptr : &Read(id));
  const StoreSet& stores = executable_.stores();
  const Tracer::Interval start;
  WriteOutputs(node, *OnStore(node, stores[node.store], [&] { return single_op.Run(inputs, stores.pool()); }));
  const Tracer::Interval time = start.UntilNow();
  RunState::Work& work = state_.work()[node.store];
  work = {work.tasks + 1, work.time + (time.end - time.start)};
  if (Tracer* tracer = executable_.tracer())
    tracer->OnStep(executable_.compiled(), {Step::Kind::kLaunch, node.store, &node}, time);
}

void GraphRun::WriteOutputs(const Node& node, const std::vector<Tensor>& results) {
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i] != kAbsent) Write(node.outputs[i], results[i]);
  }
}

}  // namespace mortise::host
