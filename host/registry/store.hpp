#pragma once

#include <filesystem>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/log.hpp"
#include "graph/graph.hpp"
#include "mortise/abi.h"

namespace mortise::host {

using StoreOptions = std::map<std::string, std::string>;

// StoreOptions as the ABI passes them. It borrows the map.
class AbiOptions {
 public:
  explicit AbiOptions(const StoreOptions& options);
  const MortiseOptions* get() const { return &abi_; }

 private:
  std::vector<const char*> keys_;
  std::vector<const char*> values_;
  MortiseOptions abi_;
};

struct OpEntry {
  std::string domain;
  std::string type;
  int min_version;
  int max_version;
  int cost;
  bool foldable;

  bool declares_group() const { return domain == MORTISE_DOMAIN && type != MORTISE_TRANS_DATA; }
  bool has_last_version() const { return max_version != std::numeric_limits<int32_t>::max(); }
  auto fields(this auto& self) {
    return std::tie(self.domain, self.type, self.min_version, self.max_version, self.cost, self.foldable);
  }
};

struct MemorySpaceInfo {
  std::string name;
  size_t alignment;
  bool host_addressable;
  bool shared_by_sessions = false;

  auto fields(this auto& self) {
    return std::tie(self.name, self.alignment, self.host_addressable, self.shared_by_sessions);
  }
};

struct Target {
  std::string name;
  std::string compatibility_key;

  auto fields(this auto& self) { return std::tie(self.name, self.compatibility_key); }
};

// What an isolated store lists as its device, if it has none of its own.
inline constexpr const char* kWorkerAsDevice = "worker process";

// An initialised store. It is finalised on destruction, and never changes in between.
class Store {
 public:
  // Checks a table without calling into it. Throws the reason why it cannot serve.
  static MortiseStore CheckTable(const MortiseStore* theirs);

  // Throws the reason why the store cannot serve.
  Store(const MortiseStore& theirs, StoreOptions options, const Log& log);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  const std::string& name() const { return name_; }
  std::string version() const { return table_.version != nullptr ? table_.version : ""; }
  std::string compatibility_key() const { return table_.compatibility_key != nullptr ? table_.compatibility_key : ""; }
  // For a store without CheckCompatibility: saved tasks load only if the keys are equal.
  Status CompareKey(const std::string& key) const;
  bool is_reference() const { return (table_.flags & MORTISE_STORE_REFERENCE) != 0; }
  bool prefers_float32() const { return (table_.flags & MORTISE_STORE_PREFERS_FLOAT32) != 0; }
  bool needs_static_shapes() const { return (table_.flags & MORTISE_STORE_STATIC_SHAPES) != 0; }
  const StoreOptions& options() const { return options_; }

  const MortiseStore& table() const { return table_; }
  const std::optional<MortiseFusionTable>& fusion() const { return fusion_; }
  const std::optional<MortiseInferTable>& infer() const { return infer_; }
  const std::optional<MortiseLengthsTable>& lengths() const { return lengths_; }
  const std::optional<MortiseDeviceTable>& device() const { return device_; }
  const std::vector<std::string>& devices() const { return devices_; }
  // Whether there are any that a session can choose from.
  bool has_devices() const { return !devices_.empty() && devices_[0] != kWorkerAsDevice; }
  // Its hardware is absent, so it can only compile for its targets.
  bool lacks_device() const { return device_ && devices_.empty(); }
  const std::vector<Target>& targets() const { return targets_; }
  const Target* FindTarget(const std::string& name) const;
  const std::vector<MemorySpaceInfo>& memory_spaces() const { return memory_spaces_; }
  // Throws unless `id` is one of the store's own spaces.
  const MemorySpaceInfo& memory_space(int32_t id) const;

  const std::multimap<std::string, OpEntry>& ops() const { return ops_; }
  // The row that covers this version of the operator, or null.
  const OpEntry* Find(const Operator& op) const;
  std::string WhyNotListed(const Operator& op) const;

 private:
  void ReadOps();
  void ReadAbilities();
  void ReadTargets();
  void ReadDevices();
  void Finalize() noexcept;

  MortiseStore table_;
  std::string name_;
  StoreOptions options_;
  const Log& log_;
  std::multimap<std::string, OpEntry> ops_;
  std::optional<MortiseFusionTable> fusion_;
  std::optional<MortiseInferTable> infer_;
  std::optional<MortiseLengthsTable> lengths_;
  std::optional<MortiseDeviceTable> device_;
  std::vector<std::string> devices_;
  std::vector<MemorySpaceInfo> memory_spaces_;
  std::vector<Target> targets_;
};

// Throws what a store's `method` returned, if anything.
void CheckCall(const char* method, MortiseStatus* status);

}  // namespace mortise::host
