#pragma once

#include <memory>
#include <string>

#include "compiler/observer.hpp"
#include "tools/dump/config.hpp"

namespace mortise::host {

// Describes a session's plans to a dumper. It makes the dump directory now, so that a bad one fails before any run.
// `file_stem` is that of the model's file, or empty.
std::shared_ptr<Observer> MakeDumpObserver(DumpConfig config, std::string file_stem, const Log& log);

}  // namespace mortise::host
