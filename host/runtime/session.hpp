#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/exchange.hpp"
#include "runtime/session_compiler.hpp"

namespace mortise::host {

// A model that is ready to run. Many threads may run it at once.
//
// Its ModelSource owns the model, and its SessionCompiler the executables. What is left here is running: checking the
// inputs, choosing the gear, and finishing on the other stores when one is lost.
class Session {
 public:
  // `shape` may narrow the inputs of the description, and add gears to it.
  Session(std::shared_ptr<const Registry> registry, ModelSource::Loader loader,
          const std::function<void(ModelDesc&)>& shape, Settings settings, Recording recording = Recording::kOff);
  // If the file does not suit the stores or the settings, the model is compiled again from its originals.
  Session(std::shared_ptr<const Registry> registry, const std::shared_ptr<CompiledFile>& file, Settings settings);

  // Another session of the same model, inputs and gears.
  std::unique_ptr<Session> With(Settings settings, std::shared_ptr<Counters> counters = nullptr) const;
  // Another session, in which these default inputs follow the other inputs. It adds to this one's counters.
  std::unique_ptr<Session> Feeding(const std::vector<std::string>& names) const;
  // The model as its file has it.
  Model LoadSource() const { return source_->Load(); }

  const std::shared_ptr<const Registry>& registry() const { return registry_; }
  const Settings& settings() const { return compiler_->settings(); }
  const Counters& counters() const { return *counters_; }
  // What a caller gives and gets, which is without the state.
  const ModelDesc& desc() const { return own_state_ ? desc_without_state_ : desc_; }
  const ModelDesc& whole_desc() const { return desc_; }
  // Both throw unless the option "state" is set. Sessions that Feeding makes share their states.
  const std::shared_ptr<State>& own_state() const;
  std::unique_ptr<State> NewState() const;
  // Before any run, a session from a compiled file may be told to take fewer shapes than the file does.
  void NarrowInputs(const std::function<void(std::vector<Port>&)>& narrow);
  // The current compilation of a gear; a model without gears has just gear 0.
  std::shared_ptr<Executable> executable(size_t gear) { return compiler_->Current(gear); }
  // The same, after planning for inputs of these types.
  std::pair<std::shared_ptr<Executable>, std::shared_ptr<const Plan>> Prepare(size_t gear,
                                                                              std::span<const ValueType> inputs);

  void Run(const RunRequest& request);
  std::vector<Tensor> Run(const std::vector<Tensor>& inputs);

  // Needs Recording::kOn, and no run in progress.
  void Save(const std::filesystem::path& path, const OperatorFacts& single_op);

 private:
  Session(std::shared_ptr<const Registry> registry, std::shared_ptr<ModelSource> source,
          std::shared_ptr<Counters> counters);

  void CompileSource(const std::function<void(ModelDesc&)>& shape, Settings settings, Recording recording);
  void Compile(Model model, Settings settings, Recording recording, StatePairs state_pairs = nullptr);
  void ProveOutputBounds();
  void SetUpState();
  void CheckAndRun(Exchange& exchange, const RunControl& control);
  void RunOrFallBack(size_t gear, Exchange& exchange, const RunControl& control);
  Session& FallbackFor(const StoreLost& lost, const RunControl& control);

  std::shared_ptr<const Registry> registry_;
  std::shared_ptr<ModelSource> source_;
  std::shared_ptr<Counters> counters_;
  ModelDesc desc_;
  std::optional<SessionCompiler> compiler_;
  ModelDesc desc_without_state_;
  std::shared_ptr<State> own_state_;
  FreeList<Exchange> exchanges_;

  Turnstile falling_back_;
  std::map<std::string, std::unique_ptr<Session>> fallbacks_;  // By the store that each lacks.
};

}  // namespace mortise::host
