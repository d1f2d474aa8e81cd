// The plugins that a host has found, as JSON. docs/api.md gives the keys, which only ever grow.
#include "api/handles.hpp"
#include "base/json.hpp"
#include "registry/registry.hpp"

namespace mortise::host {
namespace {

Json StoreJson(const Store& store) {
  Json ops = Json::array();
  Json groups = Json::array();
  Json targets = Json::array();
  for (const Target& target : store.targets()) targets.push_back(target.name);
  for (const auto& [type, op] : store.ops()) {
    if (op.declares_group()) {
      groups.push_back(type);
      continue;
    }
    ops.push_back({{"domain", op.domain},
                   {"type", type},
                   {"min_version", op.min_version},
                   {"max_version", op.has_last_version() ? Json(op.max_version) : Json()},
                   {"cost", op.cost}});
  }
  return {{"name", store.name()},       {"version", store.version()},    {"reference", store.is_reference()},
          {"devices", store.devices()}, {"targets", std::move(targets)}, {"ops", std::move(ops)},
          {"groups", std::move(groups)}};
}

std::string PluginsReport(const Registry& registry) {
  Json plugins = Json::array();
  for (const auto& shared : registry.candidates()) {
    const Candidate& candidate = *shared;
    Json stores = Json::array();
    for (const auto& store : candidate.stores) stores.push_back(StoreJson(*store));
    const auto lacks_device = [](const Rejection& rejection) { return rejection.code == Code::kNoDevice; };
    plugins.push_back({{"path", candidate.path.native()},
                       {"status", stores.empty() ? "rejected" : "loaded"},
                       {"reason", OrNull(Join(candidate.rejections, "; ", std::mem_fn(&Rejection::reason)))},
                       {"no_device", std::ranges::all_of(candidate.stores, &Store::lacks_device) &&
                                         std::ranges::all_of(candidate.rejections, lacks_device)},
                       {"stores", std::move(stores)}});
  }
  Json directories = Json::array();
  for (const auto& directory : registry.directories()) directories.push_back(directory.native());
  return ToText({{"directories", std::move(directories)}, {"plugins", std::move(plugins)}});
}

}  // namespace
}  // namespace mortise::host

using namespace mortise::host;

MortiseStatus* MortiseHostPlugins(const MortiseHost* host, char** json) {
  return Guarded([&] { NotNull(json, "json") = CopyText(PluginsReport(*NotNull(host, "host").registry())); });
}
