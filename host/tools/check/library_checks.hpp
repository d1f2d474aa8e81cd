// The checks of a plugin that run no node. Each returns what it saw, or throws what is wrong.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "tools/check/trial.hpp"

namespace mortise::host {

std::string CheckExports(const std::filesystem::path& library);
std::string CheckOpTable(const Store& store);
std::string CheckUnknownValues(const Bench& bench);
// `load` makes one more host with the plugin in it.
std::string CheckLifeCycle(const Bench& bench, const std::function<std::shared_ptr<const Registry>()>& load);

}  // namespace mortise::host
