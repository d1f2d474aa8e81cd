// The plugins that this process has loaded, whichever of its hosts did. Any thread may call these.
#pragma once

#include <string>

#include "base/log.hpp"
#include "mortise/abi.h"
#include "registry/loading/snapshot.hpp"

namespace mortise::host {

using EntryPoint = decltype(MortiseCreatePlugin);

// Loads that version unless it is loaded already, or throws the reason why it is no plugin. A version stays mapped for
// good: its threads and thread-local destructors may outlive any call.
EntryPoint& LoadPlugin(const Snapshot& snapshot, const Log& log);

// Whether the process has a library of this soname that no plugin brought. The loader gives that one to all who ask.
bool IsLoadedByOthers(const std::string& soname);

}  // namespace mortise::host
