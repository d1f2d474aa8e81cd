#include "registry/plugin.hpp"

#include "base/guarded.hpp"
#include "registry/loading/loader.hpp"
#include "registry/store.hpp"

namespace mortise::host {

Plugin::Plugin(const Snapshot& snapshot, const MortiseServices& services, const Log& log) {
  EntryPoint& create = LoadPlugin(snapshot, log);
  const MortisePlugin* theirs = nullptr;
  CheckCall(MORTISE_ENTRY_POINT, create(&services, snapshot.path.parent_path().c_str(), &theirs));
  if (theirs == nullptr) Throw(Code::kFailed, MORTISE_ENTRY_POINT " returned no plugin");
  if (theirs->abi_major != MORTISE_ABI_MAJOR) {
    Throw(Code::kFailed, "it was built for ABI version ", theirs->abi_major, ".", theirs->abi_minor, "; this host has ",
          MORTISE_ABI_MAJOR, ".", MORTISE_ABI_MINOR);
  }
  plugin_ = ReadVersioned(*theirs);
  if (plugin_.stores == nullptr) plugin_.store_count = 0;
}

Plugin::~Plugin() {
  if (plugin_.release != nullptr) plugin_.release(plugin_.self);
}

}  // namespace mortise::host
