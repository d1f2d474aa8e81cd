#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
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

  bool is_in_worker = false;  // It then has one library, and options for the stores of others.
  std::function<void(const std::string& store)> before_initialize;
};

RegistryOptions OptionsForWorker(const LoadRequest& request);

// A file that may be a plugin, and the verdict on it. It counts as loaded if it has a store that works.
struct Candidate {
  std::filesystem::path path;
  std::unique_ptr<Plugin> plugin;  // Null if it is isolated, and these stand in for its stores.
  std::vector<std::unique_ptr<ProxyStore>> proxies;
  std::vector<std::unique_ptr<Store>> stores;
  std::vector<Rejection> rejections;
};

// The stores found in the configured directories. It never changes once made, so any thread may read it.
class Registry {
 public:
  explicit Registry(const RegistryOptions& options);
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;

  const Log& log() const { return log_; }
  size_t thread_count() const { return pool_.thread_count(); }
  const std::vector<std::filesystem::path>& directories() const { return directories_; }
  const std::vector<Candidate>& candidates() const { return candidates_; }
  // By name.
  const std::map<std::string, const Store*>& stores() const { return stores_; }

  bool has_isolated_stores() const {
    return std::ranges::any_of(candidates_, [](const Candidate& candidate) { return !candidate.proxies.empty(); });
  }

  bool WasRejected(const std::string& store) const { return !store.empty() && RejectionOf(store) != nullptr; }
  bool WasLost(const std::string& store) const {
    return WasRejected(store) && RejectionOf(store)->code == Code::kStoreLost;
  }
  // Both throw an error that says what there is instead.
  void RequireAnyStore() const;
  void RequireStore(const std::string& name, const char* purpose) const;

 private:
  void AddDirectory(const std::filesystem::path& directory, bool must_exist);
  void Load(Candidate& candidate, const RegistryOptions& options);
  bool TryInWorker(Candidate& candidate, const RegistryOptions& options);
  void AddStore(Candidate& candidate, const MortiseStore* table, const RegistryOptions& options);
  const Rejection* RejectionOf(const std::string& store) const;

  Log log_;
  ThreadPool pool_;
  MortiseServices services_;
  std::vector<std::filesystem::path> directories_;
  std::vector<Candidate> candidates_;
  std::map<std::string, const Store*> stores_;
};

}  // namespace mortise::host
