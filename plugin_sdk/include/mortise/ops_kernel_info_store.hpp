// GraphEngine's store interface. MortiseStore, in abi.h, gives the contract of each method.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "mortise/abi.h"
#include "mortise/abilities.hpp"
#include "mortise/node.hpp"
#include "mortise/services.hpp"
#include "mortise/status.hpp"
#include "mortise/task.hpp"

namespace mortise {

inline constexpr int kAnyVersion = std::numeric_limits<int32_t>::max();

struct OpInfo {
  std::string domain;
  std::string op_type;
  int min_version = 1;
  int max_version = kAnyVersion;
  int cost = 0;
  bool foldable = false;
};

// A model of device that a store can compile for while it is absent. See MortiseTargetTable.
struct DeviceTarget {
  std::string name;
  std::string compatibility_key{};  // If it is not the store's.
};

struct StoreDescription {
  std::string name;
  std::string version = "1.0";
  std::string compatibility_key{};  // Change it whenever older task bytes would no longer load.
  unsigned max_concurrent_runs = 0;
  bool needs_static_shapes = false;
  bool is_reference = false;
  bool prefers_float32 = false;  // See MORTISE_STORE_PREFERS_FLOAT32.
  std::vector<DeviceTarget> targets{};
};

// A method may return a failure or throw one: no exception reaches the host.
class OpsKernelInfoStore {
 public:
  explicit OpsKernelInfoStore(StoreDescription description) : description_(std::move(description)) {}
  OpsKernelInfoStore(const OpsKernelInfoStore&) = delete;
  OpsKernelInfoStore& operator=(const OpsKernelInfoStore&) = delete;
  virtual ~OpsKernelInfoStore() = default;

  virtual Status Initialize(const Options& options) = 0;
  virtual Status Finalize() = 0;
  virtual Status CreateSession(const Options& options, std::unique_ptr<StoreSession>& session) {
    session = std::make_unique<StoreSession>(options);
    return Ok();
  }
  // The session is deleted afterwards, whatever this returns.
  virtual Status DestroySession(StoreSession& /*session*/) { return Ok(); }
  virtual void GetAllOpsKernelInfo(std::vector<OpInfo>& infos) const = 0;
  virtual Status CheckSupported(StoreSession& session, Node node) const = 0;
  virtual Status CheckAccuracySupported(StoreSession& /*session*/, Node /*node*/) const { return Ok(); }
  virtual Status CompileOp(StoreSession& /*session*/, const std::vector<Node>& /*nodes*/,
                           const std::vector<Writer>& /*writers*/) {
    return Ok();
  }
  virtual Status CalcOpRunningParam(StoreSession& session, Node node, const RunningParam& param) = 0;
  virtual Status GenerateTask(StoreSession& session, Node node, const Writer& writer) = 0;
  virtual Status LoadTask(StoreSession& session, std::string_view bytes, const std::vector<Value>& constants,
                          Task& task) = 0;
  virtual Status GenSingleOpRunTask(StoreSession& /*session*/, Node /*node*/, const Writer& /*writer*/) {
    return Refuse("the store has no GenSingleOpRunTask");
  }
  virtual Status GenMemCopyTask(StoreSession& /*session*/, uint64_t /*count*/, const Writer& /*writer*/) {
    return Refuse("the store has no GenMemCopyTask");
  }

  virtual Status CheckCompatibility(StoreSession& /*session*/, std::string_view key) const {
    if (key == description_.compatibility_key) return Ok();
    return Refuse("the tasks were made for '", key, "'; this store is '", description_.compatibility_key, "'");
  }
  // A store has these abilities by deriving from Fusion, Inference, LaunchLengths or Device. Override one only to leave
  // it to another object, or to withhold it.
  virtual Fusion* fusion() { return fusion_; }
  virtual Inference* inference() { return inference_; }
  virtual LaunchLengths* launch_lengths() { return lengths_; }
  virtual Device* device() { return device_; }

  const StoreDescription& description() const { return description_; }

  // These four work from Initialize on, not in the constructor.
  const MortiseServices& services() const { return *services_; }
  const std::string& plugin_directory() const { return plugin_directory_; }
  ThreadPool pool() const { return ThreadPool(services_->pool); }
  template <class... Parts>
  void Log(MortiseLogLevel level, const Parts&... message) const {
    if (level < services_->log_level) return;
    services_->log(services_->context, description_.name.c_str(), level, StrCat(message...).c_str());
  }

 protected:
  // Initialize may complete all of it but the name.
  StoreDescription& mutable_description() { return description_; }

 private:
  friend class detail::ExportedStore;

  // What a KernelStore claims for its rows. fusion() is then offered what is left.
  virtual Fusion* patterns() { return nullptr; }

  StoreDescription description_;
  const MortiseServices* services_ = nullptr;
  std::string plugin_directory_;
  Fusion* fusion_ = nullptr;
  Inference* inference_ = nullptr;
  LaunchLengths* lengths_ = nullptr;
  Device* device_ = nullptr;
};

}  // namespace mortise
