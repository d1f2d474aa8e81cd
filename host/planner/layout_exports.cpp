// The values that cross the borders of a segment.
#include <algorithm>

#include "planner/layout.hpp"

namespace mortise::host {

void Layout::Import(ValueId id, Tracked& value) {
  const RunValue& held = slots_[id];
  const auto add = [&](Binding binding) {
    const BlockId block = schedule_.AddBlock({.source = Operand::Source::kBound,
                                              .space = binding.storage.space,
                                              .size = binding.size,
                                              .binding = plan_.bindings.size()});
    value.instances.push_back({block, binding.storage.format, binding.size});
    plan_.bindings.push_back(std::move(binding));
  };
  for (size_t i = 0; i < held.replicas.size(); ++i)
    add({Binding::Kind::kReplica, id, i, held.replicas[i].data.storage(), held.replicas[i].byte_size});
  if (held.is_on_host()) {
    const ValueType& type = *value.type;
    add({Binding::Kind::kHostCopy, id, 0, Storage(),
         type.is_plannable() ? CheckedByteSize(type.data_type, *type.shape) : 0});
    if (!held.was_made_as_replica) std::ranges::rotate(value.instances, value.instances.end() - 1);
  }
  value.maker = held.maker;
  value.imported_count = value.instances.size();
}

bool Layout::HasNewCopies(ValueId id) {
  return values_.contains(id) && At(id).instances.size() > At(id).imported_count;
}

// Takes the instance's block out of its arena. Views of one block share a binding, so no export is ever a copy.
Export::Copy Layout::Bind(const Instance& instance, const ValueType& type) {
  Block& block = schedule_.blocks[instance.block];
  const Storage storage = StorageOf(instance);
  if (!block.binding) {
    const bool is_fixed = block.source == Operand::Source::kFixed;
    block.binding = plan_.bindings.size();
    if (!is_fixed) block.source = Operand::Source::kBound;
    plan_.bindings.push_back({.kind = is_fixed ? Binding::Kind::kFixed : Binding::Kind::kAllocated,
                              .storage = storage,
                              .size = block.size,
                              .alignment = block.alignment,
                              .fixed = block.fixed});
  }
  // A store may have asked for more room than the elements take.
  return {*block.binding, storage,
          storage == Storage() ? CheckedByteSize(type.data_type, *type.shape) : instance.byte_size};
}

void Layout::ExportAsItIs(ValueId id) {
  const Tracked& value = At(id);
  Export& exported = plan_.exports.emplace_back(id, *value.type, value.maker);
  if (value.known != nullptr) {
    exported.known = *value.known;
    return;
  }
  // Someone may want it as ND when it is too late to move its maker to another store.
  if (!std::ranges::contains(value.instances, Format(), &Instance::format))
    FindConversion(id, value.instances[0], Format(), *value.maker);
  for (const Instance& instance : value.instances) exported.copies.push_back(Bind(instance, *value.type));
}

// Memory of a store will not do even if the host can address it, since the value may outlive the session.
Layout::Instance Layout::ProvideToHost(ValueId id, const Node& user) {
  auto& instances = At(id).instances;
  const auto find = [&] {
    return std::ranges::find(instances, Storage(), [&](const Instance& each) { return StorageOf(each); });
  };
  if (find() != instances.end()) return *find();
  Instance dense = Provide(id, Format(), std::nullopt, user);
  if (StorageOf(dense) == Storage()) return dense;
  dense.byte_size = CheckedByteSize(At(id).type->data_type, *At(id).type->shape);
  return instances.emplace_back(Copy(id, dense, Space(), user));
}

void Layout::ExportOutput(ValueId id, const Node& maker, size_t position, bool keeps_other_copies) {
  const Tracked& value = At(id);
  if (value.known != nullptr) return ExportAsItIs(id);
  const Export::Copy copy = Bind(ProvideToHost(id, maker), *value.type);
  // Of the caller's tensor, only the size and the alignment of its elements can be assumed.
  if (Binding& binding = plan_.bindings[copy.binding];
      binding.kind == Binding::Kind::kAllocated && binding.alignment == 0 && binding.size == copy.byte_size) {
    binding = {.kind = Binding::Kind::kOutput, .index = position, .size = binding.size, .type = *value.type};
  }
  if (keeps_other_copies) return ExportAsItIs(id);
  plan_.exports.push_back({id, *value.type, value.maker, {copy}});
}

void Layout::Fetch(ValueId id, const ValueType& type) {
  Track(id, type);
  ProvideToHost(id, *At(id).maker);
  ExportAsItIs(id);
}

}  // namespace mortise::host
