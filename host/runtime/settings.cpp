#include "runtime/settings.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace mortise::host {
namespace {

bool AsksFor(const Options& options, const std::string& store) {
  return std::ranges::contains(options.names("prefer"), store) ||
         std::ranges::contains(options.names("require"), store);
}

}  // namespace

void CheckSettings(const Registry& registry, const Settings& settings) {
  registry.RequireAnyStore();
  const DeviceChoices choices = DeviceChoicesOf(registry, settings);
  const auto require_all = [&](const std::vector<std::string>& names, const char* purpose) {
    for (const std::string& name : names) {
      if (settings.is_on("fall_back") && registry.WasLost(name)) continue;
      registry.RequireStore(name, purpose);
      if (registry.stores().at(name)->lacks_device() && !choices.contains(name))
        Reject("store '", name, "' has no device here, so it can only compile for a target");
    }
  };
  require_all(settings.names("prefer"), "to prefer");
  require_all(settings.names("require"), "to require");
  for (const std::string& name : settings.names("exclude")) {
    if (!registry.WasRejected(name)) registry.RequireStore(name, "to exclude");
    const bool has_target = choices.contains(name) && choices.at(name).contains(MORTISE_OPTION_TARGET);
    if (AsksFor(settings, name) || has_target) Reject("store '", name, "' is both excluded and asked for");
  }
  CheckedPrecision(settings.text("precision"));
}

DeviceChoices DeviceChoicesOf(const Registry& registry, const Options& options) {
  return ChooseDevices(registry, options.names("device"), options.names("target"));
}

size_t ThreadCountOf(const Registry& registry, const Options& options) {
  return options.count("threads") > 0 ? options.count("threads") : registry.thread_count();
}

std::shared_ptr<const StoreSet> OpenStores(const std::shared_ptr<const Registry>& registry, const Options& options,
                                           size_t threads, size_t thread_limit) {
  return std::make_shared<const StoreSet>(registry, options.names("exclude"), threads, thread_limit,
                                          CheckedPrecision(options.text("precision")),
                                          DeviceChoicesOf(*registry, options));
}

CompileOptions CompileOptionsOf(const Settings& settings) {
  return {.prefer = settings.names("prefer"),
          .require = settings.names("require"),
          .optimize = settings.is_on("optimize"),
          .allows_lower_precision = CheckedPrecision(settings.text("precision")) != "fp32",
          .observers = settings.observers,
          .tracer = settings.tracer.get()};
}

std::vector<std::string> StoresLeftIdle(const Registry& registry, const Options& options) {
  const DeviceChoices choices = DeviceChoicesOf(registry, options);
  std::vector<std::string> names = registry.StoresWithoutDevice();
  std::erase_if(names, [&](const std::string& name) {
    return choices.contains(name) || std::ranges::contains(options.names("exclude"), name);
  });
  return names;
}

Settings OnlyReferences(const Registry& registry, const std::string& other) {
  Settings settings;
  if (!other.empty()) settings.names("prefer") = {other};
  for (const auto& [name, store] : registry.stores()) {
    if (name != other && !store->is_reference()) settings.names("exclude").push_back(name);
  }
  return settings;
}

Settings Without(Settings settings, const std::string& store) {
  std::erase(settings.names("prefer"), store);
  std::erase(settings.names("require"), store);
  settings.names("exclude").push_back(store);
  return settings;
}

Settings MergeWithSaved(Settings asked, const Options& saved) {
  std::vector<std::string> excluded = saved.names("exclude");
  std::erase_if(excluded, [&](const std::string& name) { return AsksFor(asked, name); });
  excluded.append_range(asked.names("exclude"));
  asked.InheritSaved(saved);
  asked.names("exclude") = std::move(excluded);
  asked.count("threads") = saved.count("threads");
  return asked;
}

bool WouldCompileDifferently(Options merged, const Options& saved) {
  merged.names("exclude") = saved.names("exclude");
  return merged.SavedKeyValues() != saved.SavedKeyValues();
}

}  // namespace mortise::host
