#pragma once

#include <sys/types.h>

#include <boost/compat/function_ref.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/executable.hpp"
#include "runtime/model_source.hpp"
#include "runtime/settings.hpp"
#include "runtime/state_pairs.hpp"

namespace mortise::host {

// Keeps a working executable for each gear of a session; a model without gears has just gear 0. It compiles them again
// when a store gives back nodes or is lost. Any thread may use it.
class SessionCompiler {
 public:
  // Does something with an executable, and returns the refusals that stopped it.
  using Use = boost::compat::function_ref<LateRefusals(const std::shared_ptr<Executable>&)>;

  // Call CompileAll or OpenFile next. The counters must outlive it. Without `state_pairs`, it finds them in the model.
  SessionCompiler(std::shared_ptr<const Registry> registry, std::shared_ptr<ModelSource> source, const ModelDesc& desc,
                  Settings settings, Counters& counters, Recording recording, StatePairs state_pairs = nullptr);

  // `loaded` saves reading the source once more.
  void CompileAll(std::optional<Model> loaded);
  // Takes the file's tasks, or compiles its originals if those do not suit the stores or the settings.
  void OpenFile(std::shared_ptr<CompiledFile> file);

  // With what a file has added, and without the stores that were lost while it was compiled.
  const Settings& settings() const { return settings_; }
  const StatePairs& state_pairs() const { return state_pairs_; }
  size_t gear_count() const { return gears_.size(); }
  const std::vector<ValueType>& InputsOf(size_t gear) const { return gears_[gear].inputs; }

  std::shared_ptr<Executable> Current(size_t gear, const RunControl& control = {});
  // Calls `use` with the gear's executable. After late refusals it places the model again and calls it again.
  void WithExecutable(size_t gear, const RunControl& control, Use use);

 private:
  struct Placed {
    std::shared_ptr<Executable> executable;
    Denials denials;
  };
  struct Gear {
    std::vector<ValueType> inputs;
    Placed current;
    Placed untried;  // A replacement whose first run failed, or was cancelled.
  };

  // All but the last two need the turn of `compiling_`.
  std::shared_ptr<Executable> CurrentOrNew(size_t gear);
  void Replace(size_t gear, std::shared_ptr<Executable> refused, LateRefusals refusals, const RunControl& control,
               Use use);
  void Compile(size_t gear, Placed& placed, std::optional<Model> loaded);
  bool TryPlacingAgain(const Executable& old, Placed& placed, const RunControl& control);
  std::shared_ptr<Executable> MakeExecutable(std::unique_ptr<CompiledModel> compiled);
  void Deny(const LateRefusals& refusals, Denials& denials);
  std::shared_ptr<const StoreSet> Stores();
  std::optional<std::string> WhyFileDoesNotSuit();
  // Returns why the file's tasks do not serve, if they do not.
  std::optional<std::string> RestoreFile();
  void RequireOriginals(const std::string& why) const;
  void GiveUpFile(const std::string& why);
  void DropIfUnused(size_t gear);
  void Publish(size_t gear, Placed placed);
  void Forget(const StoreSet* stores);

  std::shared_ptr<const Registry> registry_;
  std::shared_ptr<ModelSource> source_;
  Settings settings_;
  size_t thread_limit_;  // Below the option "threads" if a file's tasks are split for more threads than may run.
  Counters& counters_;
  Recording recording_;
  StatePairs state_pairs_;  // Null until the first compilation. All have the same inputs and outputs.

  Turnstile compiling_;
  std::shared_ptr<CompiledFile> file_;  // While its tasks are the ones in use.

  std::mutex mutex_;  // Guards `stores_` and each gear's current executable. It is never held over a call of a store.
  std::shared_ptr<const StoreSet> stores_;
  pid_t workers_parent_ = 0;  // The process that made `stores_`, if any of them is isolated.
  std::vector<Gear> gears_;
};

}  // namespace mortise::host
