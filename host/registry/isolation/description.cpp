#include "registry/isolation/description.hpp"

#include <ranges>

#include "base/files.hpp"
#include "base/guarded.hpp"
#include "base/wire.hpp"
#include "base/worker_process.hpp"
#include "registry/isolation/protocol.hpp"
#include "registry/registry.hpp"

namespace mortise::host {
namespace {

// The worker sends each store's name before it initialises it, so that the host can say which store crashed.
enum class Finding : uint8_t { kName, kAll, kFinalised };

DescribedStore DescriptionOf(const Store& store) {
  return {store.name(),
          store.version(),
          store.compatibility_key(),
          store.table().flags,
          store.fusion().has_value(),
          store.infer().has_value(),
          store.lengths().has_value(),
          store.device().has_value(),
          store.ops() | std::views::values | std::ranges::to<std::vector>(),
          store.devices(),
          store.memory_spaces(),
          store.targets()};
}

// The options are part of the key, since Initialize may crash with some and not with others.
std::string CacheKey(const LoadRequest& request, const std::vector<std::string>& names) {
  std::map<std::string, StoreOptions> options = request.store_options;
  std::erase_if(options, [&](const auto& entry) { return !std::ranges::contains(names, entry.first); });
  return Pack(MORTISE_VERSION, request.library.stamps, std::hash<std::string>()(Pack(options)));
}

}  // namespace

LibraryDescription DescribeLibrary(const LoadRequest& request, Seconds time_limit) {
  WorkerProcess worker(kDescribeJob, request.library.Descriptors());
  Timeout timeout(time_limit);
  worker.channel().Send(Pack(request), &timeout);
  LibraryDescription found;
  const char* stage = "loading";
  while (const std::optional<std::string> message = worker.channel().Receive(&timeout)) {
    ByteReader reader(*message);
    const auto finding = reader.Get<Finding>();
    if (finding == Finding::kFinalised) return found;
    if (finding == Finding::kName) {
      Unpack(reader, found.names.emplace_back());
    } else {
      Unpack(reader, found.stores, found.rejections);
      stage = "being finalised";
    }
  }
  const std::string reason = StrCat("it ", worker.Stop(time_limit), " while ", stage);
  LibraryDescription dead{.names = found.names, .has_died = true};
  for (const std::string& name : found.names)
    dead.rejections.push_back({name, Code::kStoreLost, StrCat("store '", name, "': ", reason)});
  if (found.names.empty()) dead.rejections.push_back({"", Code::kStoreLost, reason});
  return dead;
}

void ServeDescription(const Channel& host) {
  const std::string message = host.Receive().value();
  ByteReader reader(message);
  RegistryOptions options = OptionsForWorker(std::get<0>(Take<LoadRequest>(reader)));
  options.before_initialize = [&](const std::string& name) { host.Send(Pack(Finding::kName, name)); };
  {
    const Registry registry(options);
    std::vector<DescribedStore> stores;
    for (const auto& store : registry.candidates()[0]->stores) stores.push_back(DescriptionOf(*store));
    host.Send(Pack(Finding::kAll, stores, registry.candidates()[0]->rejections));
  }
  host.Send(Pack(Finding::kFinalised));
}

std::filesystem::path ProbeCache::FileFor(const LoadRequest& request) const {
  return folder_ / StrCat("probe-", hash_value(request.library.path));
}

std::optional<std::vector<std::string>> ProbeCache::Find(const LoadRequest& request) const {
  std::optional<std::vector<std::string>> found;
  std::error_code error;
  if (folder_.empty() || !exists(FileFor(request), error)) return found;
  ReleaseStatus(Guarded([&] {
    const std::string bytes = ReadFile(FileFor(request));
    ByteReader reader(bytes);
    const auto [names, key] = Take<std::vector<std::string>, std::string>(reader);
    if (key == CacheKey(request, names)) found = names;
  }));
  return found;
}

void ProbeCache::Remember(const LoadRequest& request, const std::vector<std::string>& names) const {
  if (folder_.empty()) return;
  ReleaseStatus(Guarded([&] {
    create_directories(folder_);
    WriteFile(FileFor(request), {Pack(names, CacheKey(request, names))});
  }));
}

}  // namespace mortise::host
