#include "registry/registry.hpp"

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "base/guarded.hpp"
#include "base/memory.hpp"
#include "base/worker_process.hpp"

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

// In name order, so that the same one of two duplicates wins everywhere.
std::vector<fs::path> ListLibraries(const fs::path& directory, const Log& log) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, error)) {
    std::error_code broken_link;
    if (entry.path().extension() == ".so" && !entry.is_directory(broken_link)) paths.push_back(entry.path());
  }
  if (error) log.Warn("cannot search ", directory.native(), " for plugins: ", error.message());
  std::ranges::sort(paths);
  return paths;
}

template <class Body>
void RecordFailure(Candidate& candidate, const std::string& store, const Body& body) {
  if (const Status status = Consume(Guarded(body)); !status.ok()) {
    candidate.rejections.push_back({store, status.code(), status.message()});
  }
}

}  // namespace

RegistryOptions OptionsForWorker(const LoadRequest& request) {
  return {.libraries = {request.library},
          .skip_shipped_stores = true,
          .store_options = request.store_options,
          .threads = request.threads,
          .log_level = request.log_level,
          .is_in_worker = true};
}

Registry::Registry(const RegistryOptions& options)
    : log_(options.log_level, options.log_callback), pool_(options.threads), services_(MakeServices(log_, pool_)) {
  for (const fs::path& directory : options.directories) AddDirectory(directory, true);
  if (const char* list = options.read_plugin_path ? std::getenv("MORTISE_PLUGIN_PATH") : nullptr) {
    for (const auto entry : std::views::split(std::string_view(list), ':')) {
      // An empty entry would mean the working directory, which is never searched.
      if (!entry.empty()) AddDirectory(std::string_view(entry), false);
    }
  }
  if (!options.skip_shipped_stores) AddDirectory(PrivateDirectory() / "plugins", false);

  for (const fs::path& path : options.libraries) Load(candidates_.emplace_back(path), options);
  for (const fs::path& directory : directories_) {
    for (fs::path& path : ListLibraries(directory, log_)) Load(candidates_.emplace_back(std::move(path)), options);
  }
  if (options.is_in_worker) return;
  for (const std::string& name : options.isolate) {
    if (!WasRejected(name)) RequireStore(name, "to isolate");
  }
  for (const auto& [name, values] : options.store_options) {
    // A store that fails for reasons of its own is skipped like any other. One that rejects the options is not.
    if (WasRejected(name) && RejectionOf(name)->code != Code::kInvalidArgument) continue;
    RequireStore(name, "to give an option to");
  }
}

void Registry::AddDirectory(const fs::path& directory, bool must_exist) {
  std::error_code error;
  if (must_exist && !fs::is_directory(directory, error)) {
    Reject("the plugin directory '", directory.native(), "' ",
           fs::exists(directory, error) ? "is a file; wanted the folder that holds it" : "does not exist");
  }
  fs::path canonical = fs::weakly_canonical(fs::absolute(directory), error);
  if (error) canonical = fs::absolute(directory);
  if (!std::ranges::contains(directories_, canonical)) directories_.push_back(std::move(canonical));
}

void Registry::Load(Candidate& candidate, const RegistryOptions& options) {
  RecordFailure(candidate, "", [&] {
    if (TryInWorker(candidate, options)) return;
    candidate.plugin = std::make_unique<Plugin>(candidate.path, services_);
    if (candidate.plugin->stores().empty()) Throw(Code::kFailed, "it offers no store");
    for (const MortiseStore* table : candidate.plugin->stores()) AddStore(candidate, table, options);
  });
  for (const Rejection& rejection : candidate.rejections) {
    // A machine without some vendor's device is nothing to warn about.
    const MortiseLogLevel level = rejection.code == Code::kNoDevice ? MORTISE_LOG_INFO : MORTISE_LOG_WARNING;
    log_.Write(level, Log::kHostTag, StrCat("skipping ", candidate.path.native(), ": ", rejection.reason));
  }
}

// Returns true if the library must not be loaded in this process, because it is isolated or has crashed in the worker.
bool Registry::TryInWorker(Candidate& candidate, const RegistryOptions& options) {
  const bool is_trusted = !options.probes || candidate.path.parent_path() == PrivateDirectory() / "plugins";
  if (is_trusted && options.isolate.empty()) return false;
  const auto is_isolated = [&](const std::vector<std::string>& names) {
    return std::ranges::find_first_of(names, options.isolate) != names.end();
  };
  const LoadRequest request{candidate.path, options.store_options, thread_count(), log_.level()};
  const ProbeCache cache(options.probe_cache);
  if (const auto names = cache.Find(request); names && !is_isolated(*names)) return false;

  log_.Debug("trying ", candidate.path.native(), " in a worker");
  LibraryDescription found = DescribeLibrary(request, options.store_time_limit);
  // Only a success is remembered. A library that is rejected for want of a dependency or a device has not run all its
  // code yet, and may still crash.
  if (found.rejections.empty()) cache.Remember(request, found.names);
  if (!found.has_died && !is_isolated(found.names)) return false;
  candidate.rejections = std::move(found.rejections);
  for (DescribedStore& store : found.stores) {
    candidate.proxies.push_back(
        std::make_unique<ProxyStore>(request, std::move(store), log_, options.store_time_limit));
    AddStore(candidate, &candidate.proxies.back()->table(), options);
  }
  return true;
}

void Registry::AddStore(Candidate& candidate, const MortiseStore* table, const RegistryOptions& options) {
  std::string name;
  RecordFailure(candidate, name, [&] {
    name = Store::CheckTable(table).name;
    for (const Candidate& earlier : candidates_) {
      if (!std::ranges::contains(earlier.stores, name, &Store::name)) continue;
      Throw(Code::kFailed, "the store name '", name, "' is a duplicate of that in ", earlier.path.native());
    }
    if (options.before_initialize) options.before_initialize(name);
    const auto given = options.store_options.find(name);
    const StoreOptions store_options = given != options.store_options.end() ? given->second : StoreOptions();
    WithContext([&] { return StrCat("store '", name, "'"); },
                [&] { candidate.stores.push_back(std::make_unique<Store>(*table, store_options, log_)); });
    stores_[name] = candidate.stores.back().get();
    log_.Debug("loaded store '", name, "' from ", candidate.path.native());
  });
}

const Rejection* Registry::RejectionOf(const std::string& store) const {
  for (const Candidate& candidate : candidates_) {
    const auto found = std::ranges::find(candidate.rejections, store, &Rejection::store);
    if (found != candidate.rejections.end()) return &*found;
  }
  return nullptr;
}

void Registry::RequireAnyStore() const {
  if (!stores_.empty()) return;
  std::string text = "no kernel store was found. The directories searched:";
  for (const fs::path& directory : directories_) text += StrCat("\n  ", directory.native());
  if (directories_.empty()) text += " none";
  for (const Candidate& candidate : candidates_) {
    text += StrCat("\nrejected ", candidate.path.native(), ": ", candidate.rejections.front().reason);
  }
  Throw(Code::kUnsupported, text);
}

void Registry::RequireStore(const std::string& name, const char* purpose) const {
  if (stores_.contains(name)) return;
  if (WasLost(name)) throw StoreLost(name, RejectionOf(name)->reason);
  if (WasRejected(name)) Reject(RejectionOf(name)->reason);
  RequireAnyStore();
  Reject("there is no store '", name, "' ", purpose, "; the stores are ",
         Join(stores_, ", ", [](const auto& entry) { return entry.first; }));
}

}  // namespace mortise::host
