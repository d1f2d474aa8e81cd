#include "runtime/placed_tensor.hpp"

#include <cstring>

#include "registry/abi_node.hpp"
#include "registry/stream.hpp"

namespace mortise::host {
namespace {

constexpr std::string_view kHostPlace = "host";

std::string NameOfPlace(const Store& store, int32_t space) {
  return space == 1 ? store.name() : StrCat(store.name(), ":", store.memory_space(space).name);
}

// Between host memory and a tensor of any place.
void Transfer(const PlacedTensor& placed, const Tensor& from, const Tensor& to) {
  Turnstile* limit = (*placed.stores)[placed.space().store].run_limit();
  const Turnstile::Turn turn = limit != nullptr ? limit->Enter() : nullptr;
  try {
    CopyNow(*placed.stores, from, to);
  } catch (const StoreLost& lost) {
    // A run must not take it for the loss of one of its own stores, which it could replace or go on without.
    Throw(Code::kStoreLost, "a tensor in '", placed.place(), "' is lost: ", lost.what());
  }
}

}  // namespace

PlacedTensor PlacedTensor::Allocate(std::shared_ptr<const StoreSet> stores, Space space, const ValueType& type) {
  if (type.kind != 0 || BitsOf(type.data_type) == 0) Reject("only tensors of numbers can be allocated in a place");
  const size_t size = CheckedByteSize(type.data_type, *type.shape);
  Buffer data = stores->Allocate(space, size, kAlignment, {});
  return {space != Space() ? std::move(stores) : nullptr, {type, std::move(data), size}};
}

std::string PlacedTensor::place() const {
  return stores ? NameOfPlace((*stores)[space().store].store(), space().id) : std::string(kHostPlace);
}

void* PlacedTensor::address() const {
  const bool is_addressable = !stores || (*stores)[space().store].store().memory_space(space().id).host_addressable;
  return is_addressable ? tensor.data.get() : nullptr;
}

Tensor PlacedTensor::OnHost() const {
  if (!stores) return tensor;
  Tensor copy = Tensor::Allocate(tensor.data_type(), tensor.shape());
  Transfer(*this, tensor, copy);
  return copy;
}

std::optional<Buffer> PlacedTensor::SeenBy(const StoreSet& others) const {
  const auto borrowed_as = [&](Space seen) {
    return Buffer({std::shared_ptr<void>(), tensor.data.get()}, tensor.data.capacity(), {seen});
  };
  if (!stores || stores.get() == &others) return borrowed_as(space());
  const StoreSession& owner = (*stores)[space().store];
  const StoreId id = others.Find(owner.name());
  if (id != kUnplaced && &others[id].store() == &owner.store() && others[id].device_id() == owner.device_id() &&
      owner.store().memory_space(space().id).shared_by_sessions) {
    return borrowed_as({id, space().id});
  }
  return address() != nullptr ? std::optional(borrowed_as(Space())) : std::nullopt;
}

Space FindPlace(const StoreSet& stores, std::string_view place) {
  if (place == kHostPlace) return {};
  const std::string_view name = place.substr(0, place.find(':'));
  for (StoreId id = 0; id < stores.size(); ++id) {
    if (stores[id].name() != name) continue;
    const std::vector<MemorySpaceInfo>& spaces = stores[id].store().memory_spaces();
    // A store that computes in host memory has no other.
    if (name == place) return spaces.empty() ? Space() : Space{id, 1};
    const auto found = std::ranges::find(spaces, place.substr(name.size() + 1), &MemorySpaceInfo::name);
    if (found != spaces.end()) return {id, static_cast<int32_t>(found - spaces.begin() + 1)};
  }
  std::string known(kHostPlace);
  for (StoreId id = 0; id < stores.size(); ++id) {
    const Store& store = stores[id].store();
    for (int32_t space = 1; space <= std::ssize(store.memory_spaces()); ++space)
      known += StrCat(", ", NameOfPlace(store, space));
  }
  Reject("the session has no memory '", place, "'; it has ", known);
}

void CopyTensor(const PlacedTensor& from, const PlacedTensor& to) {
  if (from.tensor.type != to.tensor.type || from.tensor.byte_size != to.tensor.byte_size)
    Reject("a ", ToString(from.tensor.type), " cannot be copied to a ", ToString(to.tensor.type));
  if (to.stores) return Transfer(to, from.OnHost(), to.tensor);
  if (from.stores) return Transfer(from, from.tensor, to.tensor);
  if (to.tensor.byte_size > 0) std::memmove(to.tensor.data.get(), from.tensor.data.get(), to.tensor.byte_size);
}

void CopyNow(const StoreSet& stores, const Tensor& from, const Tensor& to) {
  MortiseValue source = ToAbi(from);
  MortiseValue target = ToAbi(to);
  source.memory_space = from.data.storage().space.id;
  target.memory_space = to.data.storage().space.id;
  StoreSession& store = stores[(source.memory_space != MORTISE_HOST_MEMORY ? from : to).data.storage().space.store];
  OnBehalfOf(store, [&] {
    Stream stream(store);
    stream.Copy(source, target);
    stream.Wait();
  });
}

}  // namespace mortise::host
