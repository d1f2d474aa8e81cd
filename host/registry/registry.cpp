#include "registry/registry.hpp"

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "base/guarded.hpp"
#include "base/memory.hpp"
#include "base/worker_process.hpp"
#include "registry/search_path.hpp"

namespace mortise::host {
namespace {

namespace fs = std::filesystem;

MortiseServices MakeServices(Log& log, const ThreadPool& pool) {
  return {
      .struct_size = sizeof(MortiseServices),
      .abi_major = MORTISE_ABI_MAJOR,
      .abi_minor = MORTISE_ABI_MINOR,
      .context = &log,
      .make_status = [](void*, int32_t code, const char* text) { return MakeStatus(static_cast<Code>(code), text); },
      .log =
          [](void* context, const char* store, int32_t level, const char* message) {
            if (store == nullptr || message == nullptr) return;
            ReleaseStatus(Guarded(
                [&] { static_cast<const Log*>(context)->Write(static_cast<MortiseLogLevel>(level), store, message); }));
          },
      .allocate = [](void*, size_t size, size_t alignment) { return TryAllocate(size, alignment); },
      .deallocate = [](void*, void* memory) { Deallocate(memory); },
      .pool = &pool.abi(),
      .log_level = log.level(),
      .status_code = [](void*, const MortiseStatus* status) { return static_cast<int32_t>(status->code); },
      .status_message = [](void*, const MortiseStatus* status) { return status->message.c_str(); },
      .release_status = [](void*, MortiseStatus* status) { ReleaseStatus(status); },
  };
}

// Profilers and debuggers find a library's symbols by its file.
bool IsAskedToLoadInPlace() {
  const char* setting = std::getenv("MORTISE_LOAD_IN_PLACE");
  return setting != nullptr && *setting != '\0' && setting != std::string_view("0");
}

template <class Body>
void RecordFailure(Candidate& candidate, const std::string& store, const Body& body) {
  if (const Status status = Consume(Guarded(body)); !status.ok()) {
    candidate.rejections.push_back({store, status.code(), status.message()});
  }
}

}  // namespace

RegistryOptions OptionsForWorker(LoadRequest request) {
  request.library.AdoptDescriptors(kFirstLibraryDescriptor);
  return {.libraries = {request.library.path},
          .skip_shipped_stores = true,
          .store_options = request.store_options,
          .threads = request.threads,
          .log_level = request.log_level,
          .snapshot = request.library};
}

Registry::Shared::Shared(const RegistryOptions& given)
    : options(given),
      log(given.log_level, given.log_callback),
      pool(given.threads),
      services(MakeServices(log, pool)),
      directories(SearchPath(given.directories, given.read_plugin_path, !given.skip_shipped_stores)) {}

Registry::Registry(const RegistryOptions& options) : Registry(std::make_shared<const Shared>(options), nullptr) {
  if (options.snapshot) return;
  for (const std::string& name : options.isolate) {
    if (!WasRejected(name)) RequireStore(name, "to isolate");
  }
  for (const auto& [name, values] : options.store_options) {
    // A store that fails for reasons of its own is skipped like any other. One that rejects the options is not.
    if (WasRejected(name) && RejectionOf(name)->code != Code::kInvalidArgument) continue;
    RequireStore(name, "to give an option to");
  }
}

Registry::Registry(std::shared_ptr<const Shared> shared, const Registry* earlier)
    : shared_(std::move(shared)), directories_(ResolveFolders(shared_->directories)) {
  for (const fs::path& path : ListLibraries(earlier)) {
    std::shared_ptr<const Candidate> candidate = earlier != nullptr ? FindUnchanged(path, *earlier) : nullptr;
    candidates_.push_back(candidate ? std::move(candidate) : Load(path));
    for (const auto& store : candidates_.back()->stores) stores_[store->name()] = store.get();
  }
}

// Those that ship are part of this library, so they stay even while it is being upgraded.
std::vector<fs::path> Registry::ListLibraries(const Registry* earlier) const {
  std::vector<fs::path> paths = shared_->options.libraries;
  for (const fs::path& directory : ResolveFolders(shared_->directories)) {
    std::error_code error;
    std::set<fs::path> found = LibrariesIn(directory, error);
    if (error && earlier == nullptr)
      log().Warn("cannot search ", directory.native(), " for plugins: ", error.message());
    for (size_t i = shared_->options.libraries.size(); earlier != nullptr && i < earlier->candidates_.size(); ++i) {
      const fs::path& path = earlier->candidates_[i]->path;
      if (path.parent_path() == directory && !found.contains(path) && (IsShipped(path) || AwaitFile(path)))
        found.insert(path);
    }
    paths.append_range(found);
  }
  return paths;
}

bool Registry::IsCurrent() const {
  return std::ranges::equal(ListLibraries(this), candidates_, [](const fs::path& path, const auto& candidate) {
    return path == candidate->path && candidate->stamps.AreCurrent();
  });
}

std::shared_ptr<const Registry> Registry::Renewed() const {
  return std::shared_ptr<const Registry>(new Registry(shared_, this));
}

std::shared_ptr<const Candidate> Registry::FindUnchanged(const fs::path& path, const Registry& earlier) const {
  const auto found = std::ranges::find(earlier.candidates_, path, &Candidate::path);
  if (found == earlier.candidates_.end() || (*found)->has_duplicate || !(*found)->stamps.AreCurrent()) return nullptr;
  const auto is_taken = [&](const auto& store) { return stores_.contains(store->name()); };
  return std::ranges::none_of((*found)->stores, is_taken) ? *found : nullptr;
}

std::shared_ptr<const Candidate> Registry::Load(const fs::path& path) const {
  const auto candidate = std::make_shared<Candidate>(path);
  RecordFailure(*candidate, "", [&] {
    const std::optional<Snapshot>& given = shared_->options.snapshot;
    const Snapshot snapshot = given                                       ? *given
                              : IsShipped(path) || IsAskedToLoadInPlace() ? Snapshot::InPlace(path)
                                                                          : Snapshot::Take(path);
    if (!IsShipped(path)) candidate->stamps = snapshot.stamps;
    if (!snapshot.defect.empty()) Throw(Code::kFailed, snapshot.defect);
    if (TryInWorker(*candidate, snapshot)) return;
    candidate->plugin = std::make_unique<Plugin>(snapshot, shared_->services, log());
    if (candidate->plugin->stores().empty()) Throw(Code::kFailed, "it offers no store");
    for (const MortiseStore* table : candidate->plugin->stores()) AddStore(*candidate, table);
  });
  for (const Rejection& rejection : candidate->rejections) {
    // A machine without some vendor's device is nothing to warn about.
    const MortiseLogLevel level = rejection.code == Code::kNoDevice ? MORTISE_LOG_INFO : MORTISE_LOG_WARNING;
    log().Write(level, Log::kHostTag, StrCat("skipping ", path.native(), ": ", rejection.reason));
  }
  return candidate;
}

// Returns true if the library must not be loaded in this process, because it is isolated or has crashed in the worker.
bool Registry::TryInWorker(Candidate& candidate, const Snapshot& snapshot) const {
  const RegistryOptions& options = shared_->options;
  const bool is_trusted = !options.probes || IsShipped(candidate.path);
  if (is_trusted && options.isolate.empty()) return false;
  const auto is_isolated = [&](const std::vector<std::string>& names) {
    return std::ranges::find_first_of(names, options.isolate) != names.end();
  };
  const LoadRequest request{snapshot, options.store_options, thread_count(), log().level()};
  const ProbeCache cache(options.probe_cache);
  if (const auto names = cache.Find(request); names && !is_isolated(*names)) return false;

  log().Debug("trying ", candidate.path.native(), " in a worker");
  LibraryDescription found = DescribeLibrary(request, options.store_time_limit);
  // Only a success is remembered. A library that is rejected for want of a dependency or a device has not run all its
  // code yet, and may still crash.
  if (found.rejections.empty() && std::ranges::none_of(found.stores, &DescribedStore::lacks_device))
    cache.Remember(request, found.names);
  if (!found.has_died && !is_isolated(found.names)) return false;
  candidate.rejections = std::move(found.rejections);
  for (DescribedStore& store : found.stores) {
    candidate.proxies.push_back(
        std::make_unique<ProxyStore>(request, std::move(store), log(), options.store_time_limit));
    AddStore(candidate, &candidate.proxies.back()->table());
  }
  return true;
}

void Registry::AddStore(Candidate& candidate, const MortiseStore* table) const {
  const RegistryOptions& options = shared_->options;
  std::string name;
  RecordFailure(candidate, name, [&] {
    name = Store::CheckTable(table).name;
    const auto refuse_duplicate = [&](const Candidate& earlier) {
      if (!std::ranges::contains(earlier.stores, name, &Store::name)) return;
      candidate.has_duplicate = true;
      Throw(Code::kFailed, "the store name '", name, "' is a duplicate of that in ", earlier.path.native());
    };
    for (const auto& earlier : candidates_) refuse_duplicate(*earlier);
    refuse_duplicate(candidate);
    if (options.before_initialize) options.before_initialize(name);
    const auto given = options.store_options.find(name);
    const StoreOptions store_options = given != options.store_options.end() ? given->second : StoreOptions();
    WithContext([&] { return StrCat("store '", name, "'"); },
                [&] { candidate.stores.push_back(std::make_unique<Store>(*table, store_options, log())); });
    log().Debug("loaded store '", name, "' from ", candidate.path.native());
  });
}

const Rejection* Registry::RejectionOf(const std::string& store) const {
  for (const auto& candidate : candidates_) {
    const auto found = std::ranges::find(candidate->rejections, store, &Rejection::store);
    if (found != candidate->rejections.end()) return &*found;
  }
  return nullptr;
}

std::vector<std::string> Registry::StoresWithoutDevice() const {
  std::vector<std::string> names;
  for (const auto& candidate : candidates_) {
    for (const auto& store : candidate->stores) {
      if (store->lacks_device()) names.push_back(store->name());
    }
    for (const Rejection& rejection : candidate->rejections) {
      if (rejection.code == Code::kNoDevice && !rejection.store.empty()) names.push_back(rejection.store);
    }
  }
  return names;
}

void Registry::RequireAnyStore() const {
  if (!stores_.empty()) return;
  std::string text = "no kernel store was found. The directories searched:";
  for (const fs::path& directory : directories_) text += StrCat("\n  ", directory.native());
  if (directories_.empty()) text += " none";
  for (const auto& candidate : candidates_) {
    text += StrCat("\nrejected ", candidate->path.native(), ": ", candidate->rejections.front().reason);
  }
  Throw(Code::kUnsupported, text);
}

void Registry::RequireStore(const std::string& name, const char* purpose) const {
  if (stores_.contains(name)) return;
  if (WasLost(name)) throw StoreLost(name, RejectionOf(name)->reason);
  if (WasRejected(name)) Reject(RejectionOf(name)->reason);
  RequireAnyStore();
  // A library that fails to load has not said what its stores are called.
  std::string unloaded;
  for (const auto& candidate : candidates_) {
    if (candidate->stores.empty() && candidate->rejections.front().store.empty())
      unloaded += StrCat("\nrejected ", candidate->path.native(), ": ", candidate->rejections.front().reason);
  }
  Reject("there is no store '", name, "' ", purpose, "; the stores are ",
         Join(stores_, ", ", [](const auto& entry) { return entry.first; }), unloaded);
}

std::shared_ptr<const Registry> LiveRegistry::Current() const {
  std::shared_ptr<const Registry> released_after_the_lock;
  const std::scoped_lock lock(mutex_);
  if (!latest_->IsCurrent()) released_after_the_lock = std::exchange(latest_, latest_->Renewed());
  return latest_;
}

}  // namespace mortise::host
