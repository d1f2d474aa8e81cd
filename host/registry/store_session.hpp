#pragma once

#include <expected>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/turnstile.hpp"
#include "registry/node_writer.hpp"
#include "registry/store.hpp"

namespace mortise::host {

class Task;

struct GroupClaim {
  std::string op_type;
  std::vector<size_t> positions;
};

// One host session's dealings with one store. Any thread may call it; the store sees one call at a time.
// Its tasks, streams and memory must be gone before it is.
class StoreSession {
 public:
  // `options` are the store's own, and the MORTISE_OPTION_ keys.
  StoreSession(const Store& store, StoreId id, const StoreOptions& options, const Log& log);
  StoreSession(const StoreSession&) = delete;
  StoreSession& operator=(const StoreSession&) = delete;
  ~StoreSession();

  const Store& store() const { return store_; }
  const std::string& name() const { return store_.name(); }
  const std::string& device_id() const { return device_id_; }
  // Null unless the session only compiles. Its tasks, streams and memory are then stand-ins that do nothing.
  const Target* target() const { return target_; }
  // That of the tasks which the session makes.
  std::string compatibility_key() const {
    return target_ != nullptr ? target_->compatibility_key : store_.compatibility_key();
  }
  // What a run passes before it gives the store work. Null if the store allows any number of runs at once.
  Turnstile* run_limit() { return run_limit_ ? &*run_limit_ : nullptr; }

  // The reason, if the store refuses. A check that fails is a refusal too, unless the store is lost.
  std::optional<std::string> CheckSupported(const MortiseNode* node);
  std::optional<std::string> CheckAccuracySupported(const MortiseNode* node);
  std::optional<std::string> CheckLengths(const MortiseNode* node);

  std::optional<std::string> CheckCompatibility(const std::string& key);

  std::vector<GroupClaim> ClaimGroups(std::span<const MortiseNode* const> nodes);
  // Or else the reason why the store has no rule for the node.
  std::expected<std::vector<ValueType>, std::string> Infer(const MortiseNode* node);
  std::vector<Written> CompileOp(std::span<const MortiseNode* const> nodes, ConstantTable& constants,
                                 const std::function<void(size_t node, size_t input)>& on_release);
  Written CalcOpRunningParam(const MortiseNode* node, MortiseRunningParam& param, ConstantTable& constants);

  std::string GenerateTask(const MortiseNode* node);

  // Each generates a task and loads it.
  std::unique_ptr<Task> MakeSingleOpTask(const MortiseNode* node);
  const Task& MemCopyTask(size_t count);

  // The alignment is for MORTISE_HOST_MEMORY. A store aligns its own as it has declared.
  Buffer Allocate(int32_t memory_space, size_t size, size_t alignment = kAlignment, const RunControl& control = {});

 private:
  friend class Stream;
  friend class Task;

  const MortiseDeviceTable& device() const;

  // If the run is cancelled while another call is in progress, it stops waiting.
  template <class Function, class... Arguments>
  auto CallInRun(const RunControl& control, Function function, Arguments... arguments) {
    const Turnstile::Turn turn = calling_.Enter(control);
    return function(store_.table().self, handle_, arguments...);
  }
  template <class Function, class... Arguments>
  auto Call(Function function, Arguments... arguments) {
    return CallInRun({}, function, arguments...);
  }

  const Store& store_;
  StoreId id_;
  const Log& log_;
  std::string device_id_;
  bool may_lower_precision_;
  const Target* target_;
  std::optional<Turnstile> run_limit_;
  void* handle_ = nullptr;
  Turnstile calling_;
  std::mutex copy_tasks_mutex_;
  std::map<size_t, std::unique_ptr<Task>> copy_tasks_;
};

// Names the store in any error of a call that is about no one node.
template <class Body>
decltype(auto) OnBehalfOf(const StoreSession& store, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    ThrowFromStore("", store.name(), error.code(), error.what());
  }
}

}  // namespace mortise::host
