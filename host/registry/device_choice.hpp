// What a session asks of the stores' devices: which one to use, or which model to compile for without one.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "registry/registry.hpp"

namespace mortise::host {

// By store, the options of its session that say so.
using DeviceChoices = std::map<std::string, StoreOptions>;

// Each of `devices` is STORE=N, or N for every store that has devices. Each of `targets` is STORE=NAME, or NAME for
// every store that lists it. Throws an error that says what there is to choose from.
DeviceChoices ChooseDevices(const Registry& registry, const std::vector<std::string>& devices,
                            const std::vector<std::string>& targets);

// Throws unless `id` is a position in the store's list. `role` is what the user gave it as.
void CheckDeviceId(const Store& store, const std::string& id, std::string_view role);

}  // namespace mortise::host
