#include "registry/device_choice.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"

namespace mortise::host {
namespace {

struct Choice {
  std::vector<const Store*> stores;
  std::string value;
};

// Without a store's name, it is for all that `suits`.
Choice ParseChoice(const Registry& registry, const std::string& text, const char* purpose,
                   const std::function<bool(const Store&)>& suits) {
  const size_t equals = text.find('=');
  if (equals != std::string::npos) {
    const std::string name = text.substr(0, equals);
    registry.RequireStore(name, purpose);
    return {{registry.stores().at(name)}, text.substr(equals + 1)};
  }
  Choice choice{.value = text};
  for (const auto& [name, store] : registry.stores()) {
    if (suits(*store)) choice.stores.push_back(store);
  }
  return choice;
}

std::string ListOfTargets(const Registry& registry) {
  std::vector<std::string> all;
  for (const auto& [name, store] : registry.stores()) {
    for (const Target& target : store->targets()) all.push_back(StrCat(name, "=", target.name));
  }
  return all.empty() ? "no store lists any" : "the targets are " + Join(all, ", ", std::identity());
}

}  // namespace

void CheckDeviceId(const Store& store, const std::string& id, std::string_view role) {
  if (!store.has_devices()) Reject(role, " is ", id, ", but store '", store.name(), "' has no device");
  const std::vector<std::string>& devices = store.devices();
  size_t position = 0;
  const auto [end, error] = std::from_chars(id.data(), id.data() + id.size(), position);
  if (error == std::errc() && end == id.data() + id.size() && position < devices.size()) return;
  Reject(role, " is ", id.empty() ? "empty" : id, "; wanted 0",
         devices.size() > 1 ? StrCat(" to ", devices.size() - 1) : "", ", since store '", store.name(), "' has ",
         Join(devices, ", ", std::identity()));
}

DeviceChoices ChooseDevices(const Registry& registry, const std::vector<std::string>& devices,
                            const std::vector<std::string>& targets) {
  DeviceChoices choices;
  for (const std::string& text : devices) {
    const auto [stores, id] = ParseChoice(registry, text, "to choose a device of", &Store::has_devices);
    if (stores.empty()) Reject("the device is ", text, ", but no store has a device");
    for (const Store* store : stores) {
      CheckDeviceId(*store, id, "the device");
      choices[store->name()][MORTISE_OPTION_DEVICE_ID] = id;
    }
  }
  for (const std::string& text : targets) {
    const auto [stores, name] = ParseChoice(registry, text, "to compile for",
                                            [&](const Store& store) { return store.FindTarget(text) != nullptr; });
    if (stores.empty() || stores[0]->FindTarget(name) == nullptr)
      Reject("there is no target '", text, "'; ", ListOfTargets(registry));
    for (const Store* store : stores) choices[store->name()][MORTISE_OPTION_TARGET] = name;
  }
  return choices;
}

}  // namespace mortise::host
