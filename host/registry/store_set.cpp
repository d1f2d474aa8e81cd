#include "registry/store_set.hpp"

#include <algorithm>
#include <atomic>

#include "base/error.hpp"

namespace mortise::host {

StoreSet::StoreSet(std::shared_ptr<const Registry> registry, const std::vector<std::string>& excluded, size_t threads,
                   size_t thread_limit, const std::string& precision, const DeviceChoices& choices)
    : registry_(std::move(registry)), pool_(threads, thread_limit) {
  static std::atomic<uint64_t> next_session_id;
  const StoreOptions settings{{MORTISE_OPTION_SESSION_ID, std::to_string(next_session_id++)},
                              {MORTISE_OPTION_DEVICE_ID, "0"},
                              {MORTISE_OPTION_THREADS, std::to_string(pool_.thread_count())},
                              {MORTISE_OPTION_PRECISION, precision}};
  for (const auto& [name, store] : registry_->stores()) {
    if (std::ranges::contains(excluded, name)) {
      absent_.push_back({name, "it is excluded"});
      continue;
    }
    // The first to give a key wins.
    StoreOptions options = choices.contains(name) ? choices.at(name) : StoreOptions();
    options.insert_range(store->options());
    options.insert_range(settings);
    if (!options.contains(MORTISE_OPTION_TARGET)) {
      if (store->lacks_device()) {
        absent_.push_back({name, "it has no device"});
        continue;
      }
      if (store->has_devices()) CheckDeviceId(*store, options.at(MORTISE_OPTION_DEVICE_ID), MORTISE_OPTION_DEVICE_ID);
    }
    try {
      sessions_.push_back(std::make_unique<StoreSession>(*store, size(), options, log()));
    } catch (const Error& error) {
      const bool rejects_options = error.code() == Code::kInvalidArgument && !store->options().empty();
      if (rejects_options || choices.contains(name) || error.code() == Code::kStoreLost)
        ThrowFromStore("", name, error.code(), error.what());
      log().Warn("going on without store '", name, "': ", error.what());
      absent_.push_back({name, error.what()});
    }
  }
}

StoreId StoreSet::Find(const std::string& name) const {
  const auto found = std::ranges::find(sessions_, name, &StoreSession::name);
  return found != sessions_.end() ? static_cast<StoreId>(found - sessions_.begin()) : kUnplaced;
}

Buffer StoreSet::Allocate(Space space, size_t size, size_t alignment, const RunControl& control) const {
  if (space == Space()) return Buffer::Allocate(size, alignment);
  StoreSession& owner = (*this)[space.store];
  return OnBehalfOf(owner, [&] { return owner.Allocate(space.id, size, alignment, control); });
}

bool StoreSet::AnyLists(const Operator& op) const {
  return std::ranges::any_of(sessions_, [&](const auto& session) { return session->store().Find(op) != nullptr; });
}

std::vector<StoreId> StoreSet::ByCost(const Operator& op) const {
  std::vector<StoreId> ids;
  for (StoreId id = 0; id < size(); ++id) {
    if ((*this)[id].store().Find(op) != nullptr) ids.push_back(id);
  }
  std::ranges::stable_sort(ids, {}, [&](StoreId id) { return (*this)[id].store().Find(op)->cost; });
  return ids;
}

}  // namespace mortise::host
