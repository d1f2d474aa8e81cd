// The steps of the nodes themselves.
#include "planner/layout.hpp"

#include <algorithm>

#include "registry/abi_node.hpp"
#include "registry/stream.hpp"

namespace mortise::host {

using Source = Operand::Source;

Layout::Layout(CompiledModel& compiled, LayoutCache& cache, std::span<const RunValue> slots, Plan& plan)
    : compiled_(compiled), stores_(*compiled.stores), cache_(cache), slots_(slots), plan_(plan) {
  plan.launch_counts.resize(stores_.size());
}

void Layout::AddNode(const Node& node, const std::shared_ptr<ShapedNode>& shaped) {
  plan_.owners.push_back(shaped);
  const TypeMap& types = *shaped->types;
  if (shaped->results) {
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i] != kAbsent)
        values_[node.outputs[i]] = {&types.at(node.outputs[i]), &node, &(*shaped->results)[i]};
    }
    return;
  }

  node.ForEachRead([&](ValueId id) { Track(id, types.at(id)); });
  const std::shared_ptr<const NodeTask> task = TaskFor(node, *shaped);
  if (!task) return node.ForEachOutput([&](ValueId id) { AddPlaceholder(id, types.at(id), node); });
  std::vector<std::optional<Instance>> inputs(node.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const MortiseInputParam& wanted = task->inputs[i];
    if (node.inputs[i] == kAbsent || wanted.unread != 0) continue;
    const auto space = task->task ? std::optional(Space::Of(node.store, wanted.memory_space)) : std::nullopt;
    inputs[i] = Provide(node.inputs[i], Format::Of(node.store, wanted.format), space, node);
  }
  const std::vector<Instance> outputs = Launch(node, node.store, task, inputs, false);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (node.outputs[i] == kAbsent) continue;
    Tracked& value = values_[node.outputs[i]] = {&types.at(node.outputs[i]), &node, nullptr, {outputs[i]}};
    if (task->outputs[i].alias != MORTISE_ALIAS_VIEW) continue;
    // A view that changes nothing is the same value, so a copy that is made of either serves both.
    const auto input = static_cast<size_t>(task->outputs[i].alias_input);
    Tracked& viewed = At(node.inputs[input]);
    if (viewed.known == nullptr && *viewed.type == *value.type && inputs[input]->format == outputs[i].format)
      value.original = &viewed;
  }
}

void Layout::AddComputed(const Node& node, const std::shared_ptr<ShapedNode>& shaped, const Varying& varying) {
  plan_.owners.push_back(shaped);
  const size_t size = varying.ByteSizeAt(0);
  const BlockId block = schedule_.AddBlock({.source = Source::kBound, .size = size, .binding = plan_.bindings.size()});
  plan_.bindings.push_back(
      {.kind = Binding::Kind::kComputed, .index = plan_.computed_words, .size = size, .varying = &varying});
  plan_.computed_words += varying.elements.size();
  values_[node.outputs[0]] = {&shaped->types->at(node.outputs[0]), &node, nullptr, {{block, Format(), size}}};
}

void Layout::AddPlaceholder(ValueId id, const ValueType& type, const Node& maker) {
  const size_t size = CheckedByteSize(type.data_type, *type.shape);
  values_[id] = {&type, &maker, nullptr, {{schedule_.AddBlock({.size = size}), Format(), size}}};
}

void Layout::AddProbe(const Probe& probe, const Node& after) {
  ShapedProbe& shaped = plan_.probes.emplace_back(&probe);
  std::vector<Use> uses;
  for (const ValueId id : probe.sources) {
    Use& use = uses.emplace_back();
    ValueType& type = shaped.types.emplace_back();
    if (id == kAbsent || (!values_.contains(id) && !compiled_.model[id].constant)) continue;
    const ValueType& known = values_.contains(id) ? *values_.at(id).type : compiled_.model[id].constant->type;
    Track(id, known);
    const Instance dense = Provide(id, Format(), Space(), after);
    type = probe.Shown(compiled_.model, uses.size() - 1, known);
    use = {ToAbi(known), dense.block};
    if (!known.is_plannable()) use.value.byte_size = dense.byte_size;
  }
  uses.emplace_back();
  Emit({{Step::Kind::kProbe, kHostStore, &after, {}, 0, probe.inputs.size(), probe.outputs.size()}, std::move(uses)},
       false);
}

Schedule Layout::Finish() {
  WaitUnless(kHostStore);
  return std::move(schedule_);
}

Layout::Tracked& Layout::At(ValueId id) {
  Tracked& value = values_.at(id);
  return value.original != nullptr ? *value.original : value;
}

void Layout::Track(ValueId id, const ValueType& type) {
  Tracked& value = values_[id];
  if (!value.instances.empty()) return;
  value.type = &type;
  if (const std::optional<Tensor>& constant = compiled_.model[id].constant) value.known = &*constant;
  if (value.known == nullptr) return Import(id, value);
  const size_t size = value.known->byte_size;
  value.instances = {
      {schedule_.AddBlock({.source = Source::kFixed, .size = size, .fixed = value.known->data}), {}, size}};
}

// A store cannot use another store's private format or memory. The value will reach it as ND or through host memory, so
// that is what it is told.
AbiStorage Layout::StorageSeenBy(StoreId store, const Instance& instance) const {
  const Space space = schedule_.blocks[instance.block].space;
  const bool is_foreign = instance.format.owner != kHostStore && instance.format.owner != store;
  return {is_foreign ? MORTISE_FORMAT_ND : instance.format.id, space.store == store ? space.id : MORTISE_HOST_MEMORY};
}

std::shared_ptr<const NodeTask> Layout::TaskFor(const Node& node, ShapedNode& shaped) {
  std::vector<AbiStorage> arrivals;
  arrivals.reserve(node.inputs.size());
  for (const ValueId id : node.inputs) {
    arrivals.push_back(id == kAbsent ? AbiStorage() : StorageSeenBy(node.store, At(id).instances[0]));
  }
  const auto made = std::ranges::find(shaped.tasks, arrivals, &NodeTask::arrivals);
  if (made != shaped.tasks.end()) return *made;
  // How inputs arrive is only a hint to the store, and they are brought to where its task wants them.
  if (compiled_.is_closed && !shaped.tasks.empty()) return shaped.tasks[0];
  auto task = TryOnStore(node, stores_[node.store],
                         [&] { return MakeNodeTask(compiled_, node, shaped.types, arrivals, plan_.lengths.get()); });
  if (task) return shaped.tasks.emplace_back(*std::move(task));
  refusals_.push_back(task.error());
  return nullptr;
}

std::vector<Layout::Instance> Layout::Launch(const Node& node, StoreId store,
                                             const std::shared_ptr<const NodeTask>& task,
                                             const std::vector<std::optional<Instance>>& inputs, bool is_conversion) {
  plan_.owners.push_back(task);
  std::vector<Use> uses;
  uses.reserve(task->operands.size() + 1);
  for (size_t i = 0; i < inputs.size(); ++i) {
    uses.push_back({task->operands[i], inputs[i] ? inputs[i]->block : kNoBlock});
    if (inputs[i]) uses.back().value.byte_size = inputs[i]->byte_size;
  }
  std::vector<Instance> outputs;
  for (const MortiseOutputParam& param : task->outputs) {
    Use& use = uses.emplace_back(task->operands[uses.size()]);
    Instance& output = outputs.emplace_back(kNoBlock, Format::Of(store, param.format), param.byte_size);
    if (use.value.struct_size == 0) continue;
    if (param.alias == MORTISE_ALIAS_VIEW) {
      const Instance& viewed = *inputs[param.alias_input];
      if (viewed.byte_size < param.byte_size) {
        Throw(Code::kFailed, Describe(node), " on store '", stores_[store].name(), "': a view of ", param.byte_size,
              " bytes is larger than its input of ", viewed.byte_size);
      }
      output = {viewed.block, output.format, viewed.byte_size};
    } else {
      output.block = schedule_.AddBlock(
          {.space = Space::Of(store, param.memory_space),
           .size = param.byte_size,
           .alignment = param.alignment,
           .may_overwrite = param.alias != MORTISE_ALIAS_NONE ? inputs[param.alias_input]->block : kNoBlock,
           .only_appends = param.alias == MORTISE_ALIAS_APPEND});
    }
    use.block = output.block;
  }
  if (!task->task) return outputs;
  NoteWishesToBeInside(*task, uses);

  Use& workspace = uses.emplace_back();
  if (task->workspace_size > 0) {
    workspace.value = {.struct_size = sizeof(MortiseValue),
                       .name = "workspace",
                       .format = MORTISE_FORMAT_ND,
                       .memory_space = task->workspace_memory_space,
                       .byte_size = task->workspace_size};
    workspace.block =
        schedule_.AddBlock({.space = Space::Of(store, task->workspace_memory_space), .size = task->workspace_size});
  }
  Emit({{Step::Kind::kLaunch, store, &node, task->task->abi(), 0, inputs.size(), outputs.size(), is_conversion,
         task->has_lengths ? nullptr : task->types.get(), task.get()},
        std::move(uses)},
       is_conversion);
  return outputs;
}

void Layout::NoteWishesToBeInside(const NodeTask& task, const std::vector<Use>& uses) {
  // An offset holds at one length only.
  if (task.has_lengths) return;
  for (size_t i = 0; i < task.inputs.size(); ++i) {
    const auto output = static_cast<size_t>(task.inputs[i].inside_output);
    if (output >= task.outputs.size() || task.outputs[output].alias != MORTISE_ALIAS_NONE) continue;
    const BlockId whole = uses[task.inputs.size() + output].block;
    if (uses[i].block == kNoBlock || whole == kNoBlock) continue;
    Block& part = schedule_.blocks[uses[i].block];
    if (part.source != Source::kArena) continue;
    const Block& outer = schedule_.blocks[whole];
    const MortiseValue& value = uses[i].value;
    const size_t offset = task.inputs[i].inside_offset;
    const size_t dense = CheckedByteSize(static_cast<DataType>(value.data_type), Dims(value.dims, value.rank));
    const size_t alignment = part.space == Space()
                                 ? DenseByteSize(static_cast<DataType>(value.data_type), 1)
                                 : stores_[part.space.store].store().memory_space(part.space.id).alignment;
    // A task that has asked for more room or alignment than its elements need keeps a place of its own.
    const bool is_plain = part.size == dense && part.alignment == 0;
    const bool fits = offset <= outer.size && part.size <= outer.size - offset && offset % alignment == 0;
    if (!is_plain || !fits || part.space != outer.space || part.inside != kNoBlock) continue;
    part.inside = whole;
    part.inside_offset = offset;
  }
}

void Layout::Emit(ScheduledStep scheduled, bool may_run_now) {
  const Step& step = scheduled.step;
  if (may_run_now && schedule_.blocks[scheduled.uses[0].block].source == Source::kFixed &&
      schedule_.blocks[scheduled.uses[1].block].source == Source::kArena) {
    const auto done = TryOnStore(*step.node, stores_[step.store], [&] { RunNow(scheduled); });
    if (!done) refusals_.push_back(done.error());
    return;
  }
  WaitUnless(step.store);
  if (step.store != kHostStore && stores_[step.store].store().device()) busy_store_ = step.store;
  if (step.kind == Step::Kind::kLaunch) ++plan_.launch_counts[step.store];
  schedule_.AddStep(std::move(scheduled));
}

void Layout::RunNow(const ScheduledStep& scheduled) {
  const Step& step = scheduled.step;
  StoreSession& store = stores_[step.store];
  std::vector<MortiseValue> operands;
  for (const Use& use : scheduled.uses) {
    operands.push_back(use.value);
    if (use.block == kNoBlock) continue;
    Block& block = schedule_.blocks[use.block];
    if (block.source == Source::kArena) block.fixed = store.Allocate(block.space.id, block.size, block.alignment);
    block.source = Source::kFixed;
    operands.back().handle = block.fixed.get();
  }
  std::optional<Stream> stream;
  if (store.store().device()) stream.emplace(store);
  if (step.kind == Step::Kind::kCopy) {
    stream->Copy(operands[0], operands[1]);
  } else {
    LaunchOnce(step.task, operands, step.input_count, stores_.pool(), stream ? stream->handle() : nullptr);
  }
  if (stream) stream->Wait();
}

// At most one stream has work in flight, so no store ever reads or reuses memory that another is still busy with.
void Layout::WaitUnless(StoreId store) {
  if (busy_store_ == kHostStore || busy_store_ == store) return;
  const Node* last = schedule_.steps.back().step.node;
  schedule_.AddStep({{Step::Kind::kWait, std::exchange(busy_store_, kHostStore), last}, {Use()}});
}

}  // namespace mortise::host
