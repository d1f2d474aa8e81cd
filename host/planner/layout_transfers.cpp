// Gets a value into the format and memory space that a node wants.
#include <algorithm>

#include "planner/layout.hpp"
#include "registry/abi_node.hpp"

namespace mortise::host {

Layout::Instance Layout::Provide(ValueId id, Format format, std::optional<Space> space, const Node& user) {
  const bool is_constant = compiled_.model[id].constant.has_value();
  if (is_constant) plan_.constants_read.push_back(id);
  auto& instances = At(id).instances;
  for (const Instance& instance : instances) {
    if (instance.format == format && (!space || IsReachable(instance, *space))) return instance;
  }
  const bool is_cached = is_constant && space;
  if (const auto cached = is_cached ? cache_.constants.find({id, {*space, format}}) : cache_.constants.end();
      cached != cache_.constants.end()) {
    return instances.emplace_back(schedule_.AddBlock(cached->second), format, cached->second.size);
  }

  // A copy in host memory is one step from any device.
  auto same_format =
      std::ranges::find(instances, Storage{Space(), format}, [&](const Instance& each) { return StorageOf(each); });
  if (same_format == instances.end()) same_format = std::ranges::find(instances, format, &Instance::format);
  Instance result = same_format != instances.end() ? *same_format : Convert(id, format, user);
  if (space) result = Move(id, result, *space, user);
  if (is_cached && refusals_.empty()) cache_.constants[{id, {*space, format}}] = schedule_.blocks[result.block];
  return result;
}

// Every conversion starts or ends at ND.
Layout::Instance Layout::Convert(ValueId id, Format format, const Node& user) {
  Tracked& value = At(id);
  const bool is_to_plain = format == Format();
  const Instance from = is_to_plain ? value.instances[0] : Provide(id, Format(), std::nullopt, user);
  const Node& chooser = is_to_plain ? *value.maker : user;
  const auto conversion = FindConversion(id, from, format, chooser);
  if (!conversion)
    return value.instances.emplace_back(schedule_.AddBlock({.size = from.byte_size}), format, from.byte_size);
  const auto& [store, type, seen, to_format, lengths, task] = *conversion;
  const Instance input = task->task ? Move(id, from, Space::Of(store, task->inputs[0].memory_space), chooser) : from;
  const Instance converted = Launch(chooser, store, task, {input}, true)[0];
  return value.instances.emplace_back(converted);
}

// The store that chose the format is asked first. Only it knows a private one.
std::shared_ptr<LayoutCache::Conversion> Layout::FindConversion(ValueId id, const Instance& from, Format to,
                                                                const Node& chooser) {
  const Format chosen = to == Format() ? from.format : to;
  auto conversion = ConversionOn(chooser.store, id, from, to, chooser);
  for (StoreId store = 0; !conversion && chosen.owner == kHostStore && store < stores_.size(); ++store) {
    if (store != chooser.store) conversion = ConversionOn(store, id, from, to, chooser);
  }
  if (!conversion) {
    refusals_.emplace_back(chooser, stores_[chooser.store],
                           StrCat("it chose format ", chosen.id, " for ", ToString(*At(id).type),
                                  ", and no store has a TransData for that"));
  }
  return conversion;
}

std::shared_ptr<LayoutCache::Conversion> Layout::ConversionOn(StoreId store, ValueId id, const Instance& from,
                                                              Format to, const Node& chooser) {
  using Conversion = LayoutCache::Conversion;
  const ValueType& type = *At(id).type;
  const AbiStorage seen = StorageSeenBy(store, from);
  const uint32_t lengths = LengthFlagsOf(id);
  auto& known = cache_.conversions[id];
  std::shared_ptr<Conversion> conversion = known.Find([&](const Conversion& each) {
    return each.store == store && each.from == seen && each.to_format == to.id && each.type == type &&
           each.length_flags == lengths;
  });
  if (!conversion) {
    const auto task = TryOnStore(chooser, stores_[store],
                                 [&] { return MakeConversion(compiled_, store, id, type, seen, to.id, lengths); });
    conversion = std::make_shared<Conversion>(store, type, seen, to.id, lengths, task.value_or(nullptr));
    known.Add(conversion);
  }
  return conversion->task ? conversion : nullptr;
}

uint32_t Layout::LengthFlagsOf(ValueId id) const {
  const Varying* varying = plan_.lengths ? plan_.lengths->Find(id) : nullptr;
  return varying != nullptr ? varying->flags() : 0;
}

bool Layout::IsReachable(const Instance& instance, Space space) const {
  const Space actual = schedule_.blocks[instance.block].space;
  if (actual == space) return true;
  return space == Space() && stores_[actual.store].store().memory_space(actual.id).host_addressable;
}

// A store copies only between the host and its own memory, so two devices meet in the host.
Layout::Instance Layout::Move(ValueId id, const Instance& from, Space to, const Node& user) {
  if (IsReachable(from, to)) return from;
  if (!At(id).type->is_plannable()) {
    refusals_.emplace_back(user, stores_[user.store], "strings, sequences and optionals stay in host memory");
    return from;
  }
  const Instance source = to == Space() ? from : Move(id, from, Space(), user);
  const Instance moved = Copy(id, source, to, user);
  return At(id).instances.emplace_back(moved);
}

Layout::Instance Layout::Copy(ValueId id, const Instance& from, Space to, const Node& user) {
  const Space source_space = schedule_.blocks[from.block].space;
  const StoreId store = to == Space() ? source_space.store : to.store;
  Use source{ToAbi(*At(id).type), from.block};
  source.value.name = compiled_.model[id].name.c_str();
  source.value.id = static_cast<uint64_t>(id);
  source.value.flags |= LengthFlagsOf(id);
  source.value.format = from.format.id;
  source.value.byte_size = from.byte_size;
  Use target = source;
  source.value.memory_space = source_space.store == store ? source_space.id : MORTISE_HOST_MEMORY;
  target.value.memory_space = to.id;
  target.block = schedule_.AddBlock({.space = to, .size = from.byte_size});
  // A failure is the store's, so it names a node of that store.
  const Node* maker = At(id).maker;
  const Node& blamed = user.store != store && maker != nullptr ? *maker : user;
  Emit({{Step::Kind::kCopy, store, &blamed, {}, 0, 1, 1}, {source, target, Use()}}, true);
  return {target.block, from.format, from.byte_size};
}

}  // namespace mortise::host
