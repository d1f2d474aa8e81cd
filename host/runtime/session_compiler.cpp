#include "runtime/session_compiler.hpp"

#include <unistd.h>

#include <algorithm>

#include "compiler/place_again.hpp"

namespace mortise::host {

SessionCompiler::SessionCompiler(std::shared_ptr<const Registry> registry, std::shared_ptr<ModelSource> source,
                                 const ModelDesc& desc, Settings settings, Counters& counters, Recording recording,
                                 StatePairs state_pairs)
    : registry_(std::move(registry)),
      source_(std::move(source)),
      settings_(std::move(settings)),
      thread_limit_(ThreadCountOf(*registry_, settings_)),
      counters_(counters),
      recording_(recording),
      state_pairs_(std::move(state_pairs)) {
  for (const auto& gear : desc.gears) gears_.push_back({gear.inputs});
  if (gears_.empty())
    std::ranges::transform(desc.inputs, std::back_inserter(gears_.emplace_back().inputs), &Port::type);
}

void SessionCompiler::CompileAll(std::optional<Model> loaded) {
  settings_.count("threads") = thread_limit_;
  settings_.text("precision") = CheckedPrecision(settings_.text("precision"));
  for (;;) {
    try {
      for (size_t gear = 0; gear < gears_.size(); ++gear) {
        const bool is_last = gear + 1 == gears_.size();
        Compile(gear, gears_[gear].current, is_last ? std::exchange(loaded, std::nullopt) : loaded);
      }
      return;
    } catch (const StoreLost& lost) {
      if (!settings_.is_on("fall_back")) throw;
      registry_->log().Warn(lost.what(), "; going on without that store");
      ++counters_.fallbacks;
      settings_ = Without(std::move(settings_), lost.store);
      for (Gear& gear : gears_) gear.current = {};
    }
  }
}

void SessionCompiler::OpenFile(std::shared_ptr<CompiledFile> file) {
  file_ = std::move(file);
  const bool requires_stores = !settings_.names("require").empty();
  settings_ = MergeWithSaved(std::move(settings_), file_->options());
  const std::optional<std::string> obstacle = WhyFileDoesNotSuit().or_else([&] { return RestoreFile(); });
  if (!obstacle) return;
  GiveUpFile(*obstacle);
  if (settings_.count("threads") != thread_limit_) Forget(stores_.get());
  // What was required on the machine that compiled the file is only preferred here.
  std::vector<std::string>& preferred = settings_.names("prefer");
  if (!requires_stores) preferred.insert_range(preferred.begin(), std::exchange(settings_.names("require"), {}));
  CompileAll(std::nullopt);
}

std::optional<std::string> SessionCompiler::WhyFileDoesNotSuit() {
  if (!settings_.observers.empty()) return "its tasks do not show their values";
  const std::vector<std::string> idle_here = StoresLeftIdle(*registry_, settings_);
  for (const std::string& name : file_->stores_left_idle()) {
    if (!registry_->stores().contains(name) || std::ranges::contains(idle_here, name) ||
        std::ranges::contains(settings_.names("exclude"), name))
      continue;
    std::string why = StrCat("store '", name, "' had no device where it was compiled");
    if (source_->obstacle() == nullptr) return why;
    registry_->log().Warn(file_->name(), ": ", why, ", and gets no work, since ", source_->obstacle());
  }
  // These two are also reasons to compile again, but none to turn a file away.
  if (source_->obstacle() == nullptr) {
    if (file_->has_outdated_tasks()) return "an earlier release compiled it, and this one gives more exact results";
    if (const size_t threads = settings_.count("threads"); threads < thread_limit_)
      return StrCat("its tasks use ", threads, " of the ", thread_limit_, " threads");
  }
  if (WouldCompileDifferently(settings_, file_->options())) return "it was compiled with other settings";
  return std::nullopt;
}

std::optional<std::string> SessionCompiler::RestoreFile() {
  const Phase phase(settings_.tracer.get(), "compile", "load the tasks");
  std::shared_ptr<const StoreSet> stores;
  std::vector<std::shared_ptr<Executable>> restored;
  try {
    stores = Stores();
    if (auto stale = file_->FindStaleStore(*stores)) return stale;
    for (const Gear& gear : gears_) {
      restored.push_back(MakeExecutable(file_->Restore(restored.size(), stores)));
      if (!std::ranges::all_of(gear.inputs, &ValueType::is_plannable)) continue;
      if (const auto plan = restored.back()->Prepare(gear.inputs); !plan) {
        const LateRefusal& late = plan.error()[0];
        return StrCat("store '", late.refusal.store, "' cannot load the task of ", late.node, ": ",
                      late.refusal.reason);
      }
    }
  } catch (const StoreLost& lost) {
    Forget(stores.get());
    if (!settings_.is_on("fall_back")) throw;
    return lost.what();
  }
  for (size_t gear = 0; gear < gears_.size(); ++gear) Publish(gear, {std::move(restored[gear])});
  return std::nullopt;
}

void SessionCompiler::RequireOriginals(const std::string& why) const {
  if (file_ && source_->obstacle() != nullptr)
    Throw(Code::kFailed, file_->name(), ": ", why, ", so it must be compiled again, but ", source_->obstacle());
}

void SessionCompiler::GiveUpFile(const std::string& why) {
  if (!file_) return;
  RequireOriginals(why);
  registry_->log().Warn(std::exchange(file_, nullptr)->name(), ": ", why, "; compiling it again from its originals");
}

std::shared_ptr<const StoreSet> SessionCompiler::Stores() {
  if (const std::scoped_lock lock(mutex_); stores_) return stores_;
  auto stores = OpenStores(registry_, settings_, settings_.count("threads"), thread_limit_);
  const std::scoped_lock lock(mutex_);
  if (registry_->has_isolated_stores()) workers_parent_ = getpid();
  return stores_ = std::move(stores);
}

std::shared_ptr<Executable> SessionCompiler::MakeExecutable(std::unique_ptr<CompiledModel> compiled) {
  if (!state_pairs_)
    state_pairs_ = std::make_shared<std::vector<StatePair>>(FindStatePairs(settings_.names("state"), compiled->model));
  const Graph& graph = compiled->model.graph;
  for (const StatePair& pair : *state_pairs_)
    compiled->state.insert({graph.inputs[pair.input], graph.outputs[pair.output]});
  compiled->state_capacity = settings_.count("state_capacity");
  return std::make_shared<Executable>(std::move(compiled), counters_, settings_.tracer.get());
}

void SessionCompiler::Compile(size_t gear, Placed& placed, std::optional<Model> loaded) {
  const CompileOptions options = CompileOptionsOf(settings_);
  const std::vector<ValueType>& types = gears_[gear].inputs;
  const std::shared_ptr<const StoreSet> stores = Stores();
  for (placed.executable = nullptr; !placed.executable;) {
    Model model = loaded ? *std::exchange(loaded, std::nullopt) : source_->Load();
    for (size_t i = 0; i < types.size(); ++i) model[model.graph.inputs.at(i)].type = types[i];
    ++counters_.compilations;
    try {
      auto compiled = CompileModel(std::move(model), stores, options, placed.denials, recording_);
      if (!compiled) {
        Deny(compiled.error(), placed.denials);
        continue;
      }
      placed.executable = MakeExecutable(*std::move(compiled));
    } catch (const StoreLost&) {
      Forget(stores.get());
      throw;
    }
  }
}

bool SessionCompiler::TryPlacingAgain(const Executable& old, Placed& placed, const RunControl& control) {
  for (;;) {
    auto compiled = [&] {
      // Planning would change the constants that the two compilations share.
      const Turnstile::Turn turn = old.stores().planning().Enter(control);
      return PlaceAgain(old.compiled(), CompileOptionsOf(settings_), placed.denials);
    }();
    if (!compiled) {
      Deny(compiled.error(), placed.denials);
      continue;
    }
    if (!*compiled) return false;
    placed.executable = MakeExecutable(*std::move(compiled));
    return true;
  }
}

void SessionCompiler::Deny(const LateRefusals& refusals, Denials& denials) {
  size_t new_count = 0;
  for (const LateRefusal& late : refusals) {
    if (!denials.Add(late)) continue;
    registry_->log().Info(Describe(late));
    ++new_count;
  }
  // Placing it again would change nothing.
  if (new_count == 0) Throw(Code::kUnsupported, Describe(refusals[0]));
  registry_->log().Info("placing the model again");
  counters_.fallbacks += new_count;
}

void SessionCompiler::Publish(size_t gear, Placed placed) {
  const std::scoped_lock lock(mutex_);
  std::swap(gears_[gear].current, placed);
}

// The next run starts from new sessions with the stores.
void SessionCompiler::Forget(const StoreSet* stores) {
  std::vector<std::shared_ptr<const void>> released_after_the_lock;
  const std::scoped_lock lock(mutex_);
  for (Gear& gear : gears_) {
    std::shared_ptr<Executable>& executable = gear.current.executable;
    if (executable && &executable->stores() == stores) released_after_the_lock.push_back(std::move(executable));
  }
  if (stores_.get() == stores) released_after_the_lock.push_back(std::move(stores_));
}

std::shared_ptr<Executable> SessionCompiler::Current(size_t gear, const RunControl& control) {
  std::shared_ptr<const StoreSet> inherited;
  {
    const std::scoped_lock lock(mutex_);
    if (workers_parent_ != 0 && workers_parent_ != getpid()) inherited = stores_;
    if (!inherited && gears_[gear].current.executable) return gears_[gear].current.executable;
  }
  // Workers serve one process, so a forked child starts its own.
  if (inherited) Forget(inherited.get());
  const Turnstile::Turn turn = compiling_.Enter(control);
  return CurrentOrNew(gear);
}

std::shared_ptr<Executable> SessionCompiler::CurrentOrNew(size_t gear) {
  for (;;) {
    if (const std::scoped_lock lock(mutex_); gears_[gear].current.executable) return gears_[gear].current.executable;
    if (Placed& untried = gears_[gear].untried; untried.executable && &untried.executable->stores() == Stores().get()) {
      Publish(gear, std::exchange(untried, {}));
      continue;
    }
    if (!file_) break;
    // After a store was lost, its successor may well take the file's tasks again.
    if (const std::optional<std::string> stale = RestoreFile()) GiveUpFile(*stale);
  }
  Placed placed{.denials = gears_[gear].current.denials};
  Compile(gear, placed, std::nullopt);
  Publish(gear, placed);
  return placed.executable;
}

void SessionCompiler::WithExecutable(size_t gear, const RunControl& control, Use use) {
  const auto use_or_forget = [&](const std::shared_ptr<Executable>& executable) {
    try {
      return use(executable);
    } catch (const StoreLost&) {
      Forget(&executable->stores());
      throw;
    }
  };
  for (std::shared_ptr<Executable> tried = Current(gear, control);;) {
    LateRefusals refusals = use_or_forget(tried);
    if (refusals.empty()) return;
    const Turnstile::Turn turn = compiling_.Enter(control);
    // Another run may have met the same refusals first.
    if (std::shared_ptr<Executable> latest = CurrentOrNew(gear); latest != tried) {
      tried = std::move(latest);
      continue;
    }
    const StoreSet* stores = &tried->stores();
    try {
      return Replace(gear, std::move(tried), std::move(refusals), control, use);
    } catch (const StoreLost&) {
      gears_[gear].untried = {};
      Forget(stores);
      throw;
    }
  }
}

// The current executable stays until its replacement has worked. Other runs go on with it meanwhile, and if there can
// be no replacement, it still serves the shapes that it did.
void SessionCompiler::Replace(size_t gear, std::shared_ptr<Executable> refused, LateRefusals refusals,
                              const RunControl& control, Use use) {
  const std::string why = Describe(refusals[0]);
  RequireOriginals(why);
  // It is built in place, so that a run which fails for reasons of its own leaves it for the next.
  Placed& next = gears_[gear].untried;
  if (next.executable && &next.executable->stores() == &refused->stores()) {
    refused = next.executable;
    refusals = use(refused);
  }
  while (!refusals.empty()) {
    Placed attempt{.denials = refused == next.executable ? next.denials : gears_[gear].current.denials};
    Deny(refusals, attempt.denials);
    if (!TryPlacingAgain(*refused, attempt, control)) {
      // All the weights are about to be read and packed again. Only an executable that has served a run is worth having
      // them twice for.
      next = {};
      refused = nullptr;
      DropIfUnused(gear);
      Compile(gear, attempt, std::nullopt);
    }
    next = std::move(attempt);
    refused = next.executable;
    refusals = use(refused);
  }
  if (file_) registry_->log().Warn(std::exchange(file_, nullptr)->name(), ": ", why, "; compiling it again");
  Publish(gear, std::exchange(next, {}));
}

void SessionCompiler::DropIfUnused(size_t gear) {
  std::shared_ptr<Executable> released_after_the_lock;
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Executable>& current = gears_[gear].current.executable;
  if (current && !current->has_served()) released_after_the_lock = std::move(current);
}

}  // namespace mortise::host
