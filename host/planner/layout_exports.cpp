// The values that cross the borders of a segment.
#include <algorithm>

#include "planner/layout.hpp"
#include "registry/abi_node.hpp"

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
  block.is_exported = true;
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

// In ND format. For the host, memory of a store will not do even if it is addressable, since the value may outlive the
// session.
Layout::Instance Layout::ProvideExactlyIn(Space space, ValueId id, const Node& user) {
  auto& instances = At(id).instances;
  const auto found =
      std::ranges::find(instances, Storage{space}, [&](const Instance& each) { return StorageOf(each); });
  if (found != instances.end()) return *found;
  Instance dense = Provide(id, Format(), std::nullopt, user);
  if (StorageOf(dense) == Storage{space}) return dense;
  dense.byte_size = CheckedByteSize(At(id).type->data_type, *At(id).type->shape);
  if (space != Space()) return Move(id, dense, space, user);
  return instances.emplace_back(Copy(id, dense, Space(), user));
}

void Layout::ExportOutput(ValueId id, const Node& maker, size_t position, bool keeps_other_copies) {
  const Tracked& value = At(id);
  if (value.known != nullptr) return ExportAsItIs(id);
  const Wish& wish = slots_[id].wish;
  const Instance instance = wish.stays_as_made ? value.instances[0] : ProvideExactlyIn(wish.space, id, maker);
  const Export::Copy copy = Bind(instance, *value.type);
  // Of the caller's tensor, only the size and the alignment of its elements can be assumed.
  Binding& binding = plan_.bindings[copy.binding];
  const bool is_dense = binding.size == ToAbi(*value.type).byte_size;
  const bool fits = wish.stays_as_made ? binding.alignment <= kAlignment : binding.alignment == 0 && is_dense;
  if (binding.kind == Binding::Kind::kAllocated && fits) {
    binding.kind = Binding::Kind::kOutput;
    binding.index = position;
    binding.type = *value.type;
    binding.varying = LengthFlagsOf(id) != 0 ? plan_.lengths->Find(id) : nullptr;
    if (wish.overwrites != kAbsent) output_blocks_[id] = instance.block;
  }
  if (keeps_other_copies || wish.stays_as_made) return ExportAsItIs(id);
  plan_.exports.push_back({id, *value.type, value.maker, {copy}});
}

void Layout::ExportInPlace(ValueId id, ValueId input, bool must_only_append) {
  const auto output = output_blocks_.find(id);
  if (output == output_blocks_.end()) return;
  const Block& block = schedule_.blocks[output->second];
  if (block.may_overwrite == kNoBlock || (must_only_append && !block.only_appends)) return;
  const Block& old = schedule_.blocks[block.may_overwrite];
  if (!old.binding || old.space != block.space) return;
  const Binding& imported = plan_.bindings[*old.binding];
  const bool is_import = imported.kind == Binding::Kind::kHostCopy || imported.kind == Binding::Kind::kReplica;
  if (!is_import || imported.value != input) return;
  if (old.is_exported || !old.lifespan.MayBeOverwrittenIn(block.lifespan.first_step)) return;
  plan_.bindings[*block.binding].overwrites = old.binding;
  plan_.bindings[*block.binding].only_appends = block.only_appends;
}

void Layout::Fetch(ValueId id, const ValueType& type) {
  Track(id, type);
  ProvideExactlyIn(Space(), id, *At(id).maker);
  ExportAsItIs(id);
}

}  // namespace mortise::host
