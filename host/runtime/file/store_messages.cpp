#include "runtime/file/messages.hpp"

namespace mortise::host {
namespace {

using Keys = google::protobuf::RepeatedPtrField<std::string>;

void SaveKeys(const ConstantList& constants, Keys& keys) {
  for (const auto& constant : constants) *keys.Add() = constant->key;
}

ConstantList FindConstants(const Keys& keys, const ConstantTable& table) {
  ConstantList constants;
  for (const std::string& key : keys) {
    if (!table.by_key.contains(key)) Reject("its description is damaged");
    constants.push_back(table.by_key.at(key).lock());
  }
  return constants;
}

void SaveRecord(const TaskRecord& record, const std::string& store, proto::PlannedTaskDef& message) {
  for (const MortiseInputParam& input : record.inputs) {
    proto::PlannedTaskDef::Input& saved = *message.add_inputs();
    saved.set_format(input.format);
    saved.set_memory_space(input.memory_space);
    saved.set_unread(input.unread != 0);
    saved.set_inside_output(input.inside_output);
    saved.set_inside_offset(input.inside_offset);
  }
  for (const MortiseOutputParam& output : record.outputs) {
    proto::PlannedTaskDef::Output& saved = *message.add_outputs();
    saved.set_format(output.format);
    saved.set_memory_space(output.memory_space);
    saved.set_byte_size(output.byte_size);
    saved.set_alignment(output.alignment);
    saved.set_alias(output.alias);
    saved.set_alias_input(output.alias_input);
  }
  message.set_workspace_size(record.workspace_size);
  message.set_workspace_memory_space(record.workspace_memory_space);
  if (!record.bytes) return;
  message.mutable_task()->set_store(store);
  message.mutable_task()->set_private_def(*record.bytes);
  SaveKeys(record.constants, *message.mutable_task()->mutable_constant_keys());
}

TaskRecord RestoreRecord(const proto::PlannedTaskDef& message, const ConstantTable& table) {
  TaskRecord record{.workspace_size = message.workspace_size(),
                    .workspace_memory_space = message.workspace_memory_space()};
  for (const auto& input : message.inputs()) {
    record.inputs.push_back({sizeof(MortiseInputParam), input.format(), input.memory_space(), input.unread() ? 1 : 0,
                             input.inside_output(), input.inside_offset()});
  }
  for (const auto& output : message.outputs()) {
    record.outputs.push_back({sizeof(MortiseOutputParam), output.format(), output.memory_space(), output.byte_size(),
                              output.alignment(), output.alias(), output.alias_input()});
  }
  if (message.has_task()) record.bytes = message.task().private_def();
  record.constants = FindConstants(message.task().constant_keys(), table);
  return record;
}

}  // namespace

proto::StoreDef SaveStoreWork(const CompiledModel& compiled, StoreId store, ContainerWriter& file) {
  const Store& owner = (*compiled.stores)[store].store();
  proto::StoreDef message;
  message.set_name(owner.name());
  message.set_memory_space_count(owner.memory_spaces().size());
  message.set_compatibility_key((*compiled.stores)[store].compatibility_key());
  for (const auto& [key, entry] : compiled.work[store].constants->by_key) {
    const std::shared_ptr<DerivedConstant> constant = entry.lock();
    if (!constant) continue;
    proto::DerivedConstantDef& saved = *message.add_constants();
    saved.set_key(key);
    saved.set_memory_space(constant->memory_space);
    *saved.mutable_data() = file.Add(constant->host_bytes, constant->size);
  }
  ForEachNode(compiled.model.graph, [&](const Node& node) {
    if (node.store != store) return;
    const Written& written = node.compiled->written;
    proto::StoreDef::CompiledNode& saved = *message.add_nodes();
    saved.set_compiled(written.bytes);
    SaveKeys(written.constants, *saved.mutable_constant_keys());
    saved.mutable_released_inputs()->Assign(written.released_inputs.begin(), written.released_inputs.end());
  });
  for (const auto& [key, record] : compiled.work[store].records) {
    proto::PlannedTaskDef& saved = *message.add_tasks();
    saved.set_key(key);
    SaveRecord(record, owner.name(), saved);
  }
  return message;
}

void RestoreStoreWork(const proto::StoreDef& message, StoreId store, ContainerReader& file, CompiledModel& compiled) {
  StoreWork& work = compiled.work[store];
  ConstantList alive;
  for (const proto::DerivedConstantDef& saved : message.constants()) {
    alive.push_back(std::make_shared<DerivedConstant>(saved.key(), saved.data().size(), saved.memory_space(),
                                                      file.Get(saved.data())));
    if (!alive.back()->host_bytes) Reject("its description is damaged");
    work.constants->by_key[saved.key()] = alive.back();
  }
  int next = 0;
  ForEachNode(compiled.model.graph, [&](Node& node) {
    if (node.store != store) return;
    if (next == message.nodes_size()) Reject("its description is damaged");
    const proto::StoreDef::CompiledNode& saved = message.nodes(next++);
    Written written{saved.compiled(),
                    FindConstants(saved.constant_keys(), *work.constants),
                    {saved.released_inputs().begin(), saved.released_inputs().end()}};
    node.compiled = std::make_shared<CompiledNode>(std::move(written), work.constants);
  });
  for (const proto::PlannedTaskDef& saved : message.tasks())
    work.records[saved.key()] = RestoreRecord(saved, *work.constants);
}

}  // namespace mortise::host
