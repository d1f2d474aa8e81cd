#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "base/thread_pool.hpp"
#include "registry/isolation/proxy_store.hpp"
#include "registry/plugin.hpp"
#include "registry/store.hpp"

namespace mortise::host {

struct RegistryOptions {
  std::vector<std::filesystem::path> libraries;  // Loaded first, whatever their names.
  std::vector<std::filesystem::path> directories;
  bool read_plugin_path = false;  // Whether to search MORTISE_PLUGIN_PATH next.
  bool skip_shipped_stores = false;
  std::map<std::string, StoreOptions> store_options;
  size_t threads = 0;
  MortiseLogLevel log_level = MORTISE_LOG_WARNING;
  Log::Callback log_callback;

  std::vector<std::string> isolate;
  bool probes = false;  // Whether a library that does not ship is first tried in a worker.
  std::filesystem::path probe_cache;
  Seconds store_time_limit{30};

  // Only in a worker: its one library. It then has options for the stores of others too.
  std::optional<Snapshot> snapshot;
  std::function<void(const std::string& store)> before_initialize;
};

// For the worker that has received the request, and inherited its library.
RegistryOptions OptionsForWorker(LoadRequest request);

// A file that may be a plugin, and the verdict on it. It counts as loaded if it has a store that works.
struct Candidate {
  std::filesystem::path path;
  Stamps stamps;
  bool has_duplicate = false;      // Its verdict then depends on the others.
  std::unique_ptr<Plugin> plugin;  // Null if it is isolated, and these stand in for its stores.
  std::vector<std::unique_ptr<ProxyStore>> proxies;
  std::vector<std::unique_ptr<Store>> stores;
  std::vector<Rejection> rejections;
};

// The stores found in the configured directories at one time. It never changes once made, so any thread may read it.
class Registry {
 public:
  explicit Registry(const RegistryOptions& options);
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;

  // Whether no library has been added, changed or removed since. It costs a look at each folder and file.
  bool IsCurrent() const;
  // A registry of the libraries as they are now. It shares the stores of those that have not changed.
  std::shared_ptr<const Registry> Renewed() const;

  const Log& log() const { return shared_->log; }
  size_t thread_count() const { return shared_->pool.thread_count(); }
  const std::vector<std::filesystem::path>& directories() const { return directories_; }
  const std::vector<std::shared_ptr<const Candidate>>& candidates() const { return candidates_; }
  // By name.
  const std::map<std::string, const Store*>& stores() const { return stores_; }

  bool has_isolated_stores() const {
    return std::ranges::any_of(candidates_, [](const auto& candidate) { return !candidate->proxies.empty(); });
  }
  // Those whose hardware is absent, whether or not they can compile without it.
  std::vector<std::string> StoresWithoutDevice() const;

  bool WasRejected(const std::string& store) const { return !store.empty() && RejectionOf(store) != nullptr; }
  bool WasLost(const std::string& store) const {
    return WasRejected(store) && RejectionOf(store)->code == Code::kStoreLost;
  }
  // Both throw an error that says what there is instead.
  void RequireAnyStore() const;
  void RequireStore(const std::string& name, const char* purpose) const;

 private:
  // What a registry has in common with those renewed from it. Their stores point into it.
  struct Shared {
    explicit Shared(const RegistryOptions& given);

    RegistryOptions options;
    Log log;
    ThreadPool pool;
    MortiseServices services;
    std::vector<std::filesystem::path> directories;  // As they were given, since a link among them may change.
  };

  explicit Registry(std::shared_ptr<const Shared> shared, const Registry* earlier);

  std::vector<std::filesystem::path> ListLibraries(const Registry* earlier) const;
  std::shared_ptr<const Candidate> FindUnchanged(const std::filesystem::path& path, const Registry& earlier) const;
  std::shared_ptr<const Candidate> Load(const std::filesystem::path& path) const;
  bool TryInWorker(Candidate& candidate, const Snapshot& snapshot) const;
  void AddStore(Candidate& candidate, const MortiseStore* table) const;
  const Rejection* RejectionOf(const std::string& store) const;

  std::shared_ptr<const Shared> shared_;  // First, so that it outlives the stores.
  std::vector<std::filesystem::path> directories_;
  std::vector<std::shared_ptr<const Candidate>> candidates_;
  std::map<std::string, const Store*> stores_;
};

// A host's registry, which follows the files. Sessions keep the one that they were made from, and with it their
// versions of the stores. Any thread may use it.
class LiveRegistry {
 public:
  explicit LiveRegistry(const RegistryOptions& options) : latest_(std::make_shared<const Registry>(options)) {}

  std::shared_ptr<const Registry> Current() const;

 private:
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Registry> latest_;
};

}  // namespace mortise::host
