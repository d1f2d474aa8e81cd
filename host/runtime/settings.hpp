#pragma once

#include <memory>
#include <string>

#include "base/tracer.hpp"
#include "compiler/compilation.hpp"
#include "registry/device_choice.hpp"
#include "registry/registry.hpp"
#include "runtime/options.hpp"

namespace mortise::host {

// A session's options, with the tools that some of them have asked for.
struct Settings : Options {
  Observers observers;
  std::shared_ptr<Tracer> tracer;
};

// Throws if they name a store that there is not, or contradict each other.
void CheckSettings(const Registry& registry, const Settings& settings);

DeviceChoices DeviceChoicesOf(const Registry& registry, const Options& options);

// The option "threads", or the host's count if that is 0.
size_t ThreadCountOf(const Registry& registry, const Options& options);

// `threads` and `thread_limit` are as for a ThreadPool.
std::shared_ptr<const StoreSet> OpenStores(const std::shared_ptr<const Registry>& registry, const Options& options,
                                           size_t threads, size_t thread_limit);

CompileOptions CompileOptionsOf(const Settings& settings);

// The stores that get no work only because their hardware is absent.
std::vector<std::string> StoresLeftIdle(const Registry& registry, const Options& options);

// Excludes every store but the references and `other`, and asks that one first.
Settings OnlyReferences(const Registry& registry, const std::string& other = "");

Settings Without(Settings settings, const std::string& store);

// What is not asked for now stays as a compiled model has it. So does the number of threads that its tasks are for.
Settings MergeWithSaved(Settings asked, const Options& saved);

// Whether a model that was compiled with `saved` would be placed otherwise with `merged`. Excluding a store that it
// does not use changes nothing, so that is left to the check of its stores.
bool WouldCompileDifferently(Options merged, const Options& saved);

}  // namespace mortise::host
