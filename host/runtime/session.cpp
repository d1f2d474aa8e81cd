#include "runtime/session.hpp"

#include <algorithm>

#include "runtime/output_bounds.hpp"

namespace mortise::host {
namespace {

void CheckSettings(const Registry& registry, const Settings& settings) {
  registry.RequireAnyStore();
  for (const auto& [names, purpose] :
       {std::pair(&settings.prefer, "to prefer"), std::pair(&settings.require, "to require")}) {
    for (const std::string& name : *names) {
      if (!settings.falls_back || !registry.WasLost(name)) registry.RequireStore(name, purpose);
    }
  }
  for (const std::string& name : settings.exclude) {
    if (!registry.WasRejected(name)) registry.RequireStore(name, "to exclude");
    if (std::ranges::contains(settings.prefer, name) || std::ranges::contains(settings.require, name)) {
      Reject("store '", name, "' is both excluded and asked for");
    }
  }
  CheckedPrecision(settings.precision);
}

std::vector<ValueType> InputTypes(const ModelDesc& desc, size_t gear) {
  if (!desc.gears.empty()) return desc.gears[gear].inputs;
  std::vector<ValueType> types(desc.inputs.size());
  std::ranges::transform(desc.inputs, types.begin(), &Port::type);
  return types;
}

bool AreStatic(const std::vector<ValueType>& types) { return std::ranges::all_of(types, &ValueType::is_plannable); }

// What is not asked for now stays as the file has it.
Settings Merge(Settings saved, const Settings& asked) {
  if (!asked.prefer.empty()) saved.prefer = asked.prefer;
  if (!asked.require.empty()) saved.require = asked.require;
  if (!asked.precision.empty()) saved.precision = asked.precision;
  std::erase_if(saved.exclude, [&](const std::string& name) {
    return std::ranges::contains(asked.prefer, name) || std::ranges::contains(asked.require, name);
  });
  saved.exclude.append_range(asked.exclude);
  saved.optimize = saved.optimize && asked.optimize;
  std::tie(saved.falls_back, saved.watchers, saved.tracer) = std::tie(asked.falls_back, asked.watchers, asked.tracer);
  return saved;
}

Settings Without(Settings settings, const std::string& store) {
  std::erase(settings.prefer, store);
  std::erase(settings.require, store);
  settings.exclude.push_back(store);
  return settings;
}

std::shared_ptr<Counters> MakeCounters(const Registry& registry) {
  auto counters = std::make_shared<Counters>();
  for (const auto& [name, store] : registry.stores()) counters->stores.try_emplace(name);
  return counters;
}

}  // namespace

Settings OnlyReferences(const Registry& registry, const std::string& other) {
  Settings settings;
  if (!other.empty()) settings.prefer = {other};
  for (const auto& [name, store] : registry.stores()) {
    if (name != other && !store->is_reference()) settings.exclude.push_back(name);
  }
  return settings;
}

Session::Session(std::shared_ptr<const Registry> registry, Loader loader, const std::function<void(ModelDesc&)>& shape,
                 Settings settings, Recording recording, std::shared_ptr<Counters> counters)
    : registry_(std::move(registry)),
      loader_(std::move(loader)),
      settings_(std::move(settings)),
      thread_limit_(settings_.threads > 0 ? settings_.threads : registry_->thread_count()),
      recording_(recording),
      counters_(counters ? std::move(counters) : MakeCounters(*registry_)) {
  CheckSettings(*registry_, settings_);
  settings_.threads = thread_limit_;
  settings_.precision = CheckedPrecision(settings_.precision);

  std::optional<Model> model;
  {
    const Phase phase(settings_.tracer.get(), "compile", "read the model");
    model = loader_();
  }
  desc_.inputs = PortsOf(*model, model->graph.inputs);
  shape(desc_);
  CompileAll(std::move(model));
  std::vector<const CompiledModel*> compiled;
  compiled.reserve(variants_.size());
  for (const Variant& variant : variants_) compiled.push_back(&variant.executable->compiled());
  DescribeOutputs(compiled, desc_);
}

Session::Session(std::shared_ptr<const Registry> registry, const std::shared_ptr<CompiledFile>& file,
                 const Settings& settings, bool may_recompile)
    : registry_(std::move(registry)),
      settings_(Merge(file->settings(), settings)),
      thread_limit_(settings.threads > 0 ? settings.threads : registry_->thread_count()),
      desc_(file->desc()),
      counters_(MakeCounters(*registry_)),
      variants_(std::max<size_t>(desc_.gears.size(), 1)) {
  CheckSettings(*registry_, settings);
  const char* obstacle = !file->has_source() ? "its originals were stripped"
                         : !may_recompile    ? "that is turned off"
                                             : nullptr;
  file_ = file;
  loader_ = [file, obstacle] {
    if (obstacle != nullptr) Throw(Code::kFailed, "it must be compiled again, but ", obstacle);
    return file->LoadSource();
  };
  recompile_obstacle_ = obstacle;

  std::optional<std::string> stale;
  if (!settings_.watchers.empty()) {
    stale = "its tasks do not show their values";
  } else if (obstacle == nullptr && file->has_outdated_tasks()) {
    stale = "an earlier release compiled it, and this one gives more exact results";
  } else if (obstacle == nullptr && thread_limit_ > settings_.threads) {
    stale = StrCat("its tasks use ", settings_.threads, " of the ", thread_limit_, " threads");
  } else {
    stale = DiffersFromFile(settings) ? "it was compiled with other settings" : TryRestore();
  }
  if (stale) {
    GiveUpFile(*stale);
    if (settings_.threads != thread_limit_) stores_ = nullptr;
    settings_.threads = thread_limit_;
    if (settings.require.empty())
      settings_.prefer.insert_range(settings_.prefer.begin(), std::exchange(settings_.require, {}));
    CompileAll(std::nullopt);
  }
  if (!file->has_proved_bounds() && desc_.gears.empty()) {
    const CompiledModel* compiled = &variants_[0].executable->compiled();
    DescribeOutputs({&compiled, 1}, desc_);
  }
}

std::unique_ptr<Session> Session::With(Settings settings, std::shared_ptr<Counters> counters) {
  const auto shape = [&](ModelDesc& desc) {
    desc = desc_;
    for (Gear& gear : desc.gears) gear.outputs.clear();
  };
  return std::make_unique<Session>(
      registry_, [this] { return LoadSource(); }, shape, std::move(settings), Recording::kOff, std::move(counters));
}

Model Session::LoadSource() {
  const std::scoped_lock lock(loader_mutex_);
  return loader_();
}

void Session::CompileAll(std::optional<Model> loaded) {
  for (;;) {
    variants_.assign(std::max<size_t>(desc_.gears.size(), 1), {});
    try {
      for (size_t gear = 0; gear < variants_.size(); ++gear) {
        Compile(gear, gear + 1 < variants_.size() ? std::optional(loaded) : std::exchange(loaded, std::nullopt));
      }
      return;
    } catch (const StoreLost& lost) {
      if (!settings_.falls_back) throw;
      registry_->log().Warn(lost.what(), "; going on without that store");
      ++counters_->fallbacks;
      settings_ = Without(std::move(settings_), lost.store);
      stores_ = nullptr;
    }
  }
}

bool Session::DiffersFromFile(const Settings& asked) const {
  const Settings& saved = file_->settings();
  return std::tie(settings_.prefer, settings_.precision, settings_.optimize) !=
             std::tie(saved.prefer, saved.precision, saved.optimize) ||
         (!asked.require.empty() && asked.require != saved.require);
}

void Session::GiveUpFile(const std::string& why) {
  if (recompile_obstacle_ != nullptr) {
    Throw(Code::kFailed, file_->name(), ": ", why, ", so it must be compiled again, but ", recompile_obstacle_);
  }
  registry_->log().Warn(std::exchange(file_, nullptr)->name(), ": ", why, "; compiling it again from its originals");
}

std::optional<std::string> Session::TryRestore() {
  const std::scoped_lock lock(loader_mutex_);
  CompiledFile& file = *file_;
  const Phase phase(settings_.tracer.get(), "compile", "load the tasks");
  try {
    if (auto stale = file.FindStaleStore(*Stores())) return stale;
    for (size_t gear = 0; gear < variants_.size(); ++gear) {
      variants_[gear].executable =
          std::make_shared<Executable>(file.Restore(gear, stores_), *counters_, settings_.tracer.get());
      const std::vector<ValueType> types = InputTypes(desc_, gear);
      if (AreStatic(types)) variants_[gear].executable->Prepare(types);
    }
  } catch (const LateRefusal& late) {
    variants_.assign(variants_.size(), {});
    return StrCat("store '", late.refusal.store, "' cannot load the task of ", late.node, ": ", late.what());
  } catch (const StoreLost& lost) {
    ForgetStores();
    if (!settings_.falls_back) throw;
    return lost.what();
  }
  return std::nullopt;
}

const std::shared_ptr<const StoreSet>& Session::Stores() {
  if (!stores_) {
    stores_ =
        std::make_shared<StoreSet>(registry_, settings_.exclude, settings_.threads, thread_limit_, settings_.precision);
  }
  return stores_;
}

std::shared_ptr<Executable> Session::executable(size_t gear) {
  const std::scoped_lock lock(mutex_);
  try {
    // After a store was lost, its successor may well take the file's tasks again.
    const std::optional<std::string> stale = file_ && !stores_ ? TryRestore() : std::nullopt;
    if (stale) {
      ForgetStores();
      GiveUpFile(*stale);
    }
    if (!variants_[gear].executable) Compile(gear, std::nullopt);
  } catch (const StoreLost&) {
    ForgetStores();
    throw;
  }
  return variants_[gear].executable;
}

void Session::Compile(size_t gear, std::optional<Model> loaded) {
  const CompileOptions options{settings_.prefer,   settings_.require,
                               settings_.optimize, settings_.precision != "fp32",
                               settings_.watchers, settings_.tracer.get()};
  const std::vector<ValueType> types = InputTypes(desc_, gear);
  Variant& variant = variants_[gear];
  while (!variant.executable) {
    Model model = loaded ? *std::exchange(loaded, std::nullopt) : LoadSource();
    for (size_t i = 0; i < types.size(); ++i) model[model.graph.inputs.at(i)].type = types[i];
    try {
      variant.executable = std::make_shared<Executable>(
          CompileModel(std::move(model), Stores(), options, variant.denials, recording_), *counters_, options.tracer);
    } catch (const LateRefusal& late) {
      Deny(gear, late);
    }
  }
}

// The next run starts from new sessions with the stores.
void Session::ForgetStores() {
  for (Variant& variant : variants_) variant.executable = nullptr;
  stores_ = nullptr;
}

void Session::Deny(size_t gear, const LateRefusal& late) {
  const std::string message = StrCat("store '", late.refusal.store, "' gave back ", late.node, ": ", late.what());
  if (!variants_[gear].denials.Add(late)) Throw(Code::kUnsupported, message);
  if (file_) GiveUpFile(message);
  registry_->log().Info(message, "; placing the model again");
  ++counters_->fallbacks;
}

template <class Use>
decltype(auto) Session::WithExecutable(size_t gear, const Use& use) {
  for (;;) {
    const std::shared_ptr<Executable> current = executable(gear);
    try {
      return use(current);
    } catch (const LateRefusal& late) {
      const std::scoped_lock lock(mutex_);
      // Another thread may have met the same refusal first.
      if (variants_[gear].executable != current) continue;
      Deny(gear, late);
      variants_[gear].executable = nullptr;
    } catch (const StoreLost&) {
      const std::scoped_lock lock(mutex_);
      if (variants_[gear].executable == current) ForgetStores();
      throw;
    }
  }
}

std::pair<std::shared_ptr<Executable>, std::shared_ptr<const Plan>> Session::Prepare(
    size_t gear, std::span<const ValueType> inputs) {
  return WithExecutable(
      gear, [&](const std::shared_ptr<Executable>& current) { return std::pair(current, current->Prepare(inputs)); });
}

void Session::Run(std::span<const Tensor* const> inputs, std::span<Tensor* const> outputs,
                  const volatile int32_t* cancelled) {
  const RunControl control{counters_->runs++, cancelled};
  const Phase phase(settings_.tracer.get(), "run", "run");
  std::optional<size_t> gear;
  try {
    gear = CheckInputs(desc_, inputs);
    RunOrFallBack(*gear, inputs, outputs, control);
  } catch (const std::exception& failure) {
    ++counters_->errors;
    control.ThrowIfCancelled();
    const auto* error = dynamic_cast<const Error*>(&failure);
    const bool is_about_shapes = gear && error != nullptr && error->code() == Code::kInvalidArgument;
    const std::string conflict = is_about_shapes ? DescribeConflict(desc_.inputs, inputs) : "";
    if (conflict.empty()) throw;
    Reject(conflict, ", and so ", failure.what());
  }
}

std::vector<Tensor> Session::Run(const std::vector<Tensor>& inputs) {
  std::vector<Tensor> outputs(desc_.outputs.size());
  std::vector<const Tensor*> given(inputs.size());
  std::vector<Tensor*> results(outputs.size());
  std::ranges::transform(inputs, given.begin(), [](const Tensor& tensor) { return &tensor; });
  std::ranges::transform(outputs, results.begin(), [](Tensor& tensor) { return &tensor; });
  Run(given, results);
  return outputs;
}

void Session::RunOrFallBack(size_t gear, std::span<const Tensor* const> inputs, std::span<Tensor* const> outputs,
                            RunControl control) {
  try {
    WithExecutable(gear, [&](const std::shared_ptr<Executable>& current) { current->Run(inputs, outputs, control); });
  } catch (const StoreLost& lost) {
    if (!settings_.falls_back || control.is_cancelled()) throw;
    FallbackFor(lost).RunOrFallBack(gear, inputs, outputs, control);
  }
}

Session& Session::FallbackFor(const StoreLost& lost) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Session>& fallback = fallbacks_[lost.store];
  try {
    if (!fallback) fallback = With(Without(settings_, lost.store), counters_);
  } catch (const Error& error) {
    throw StoreLost(lost.store, StrCat(lost.what(), "; and without that store, ", error.what()));
  }
  registry_->log().Warn(lost.what(), "; finishing the run on the other stores");
  ++counters_->fallbacks;
  return *fallback;
}

void Session::Save(const std::filesystem::path& path, bool strip, const OperatorFacts& single_op) {
  std::vector<const CompiledModel*> compiled;
  for (size_t gear = 0; gear < variants_.size(); ++gear) {
    if (const std::vector<ValueType> types = InputTypes(desc_, gear); AreStatic(types)) Prepare(gear, types);
    compiled.push_back(&executable(gear)->compiled());
  }
  const std::optional<Model> source = strip ? std::nullopt : std::optional(LoadSource());
  WriteCompiledFile(path, {desc_, settings_, source ? &*source : nullptr, compiled, single_op});
}

}  // namespace mortise::host
