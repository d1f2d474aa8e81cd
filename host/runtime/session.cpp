#include "runtime/session.hpp"

#include <algorithm>
#include <boost/scope/scope_exit.hpp>
#include <cmath>
#include <ranges>

#include "runtime/output_bounds.hpp"

namespace mortise::host {

Session::Session(std::shared_ptr<const Registry> registry, std::shared_ptr<ModelSource> source,
                 std::shared_ptr<Counters> counters)
    : registry_(std::move(registry)), source_(std::move(source)), counters_(std::move(counters)) {
  if (counters_) return;
  counters_ = std::make_shared<Counters>();
  for (const auto& [name, store] : registry_->stores()) counters_->stores.try_emplace(name);
}

Session::Session(std::shared_ptr<const Registry> registry, ModelSource::Loader loader,
                 const std::function<void(ModelDesc&)>& shape, Settings settings, Recording recording)
    : Session(std::move(registry), std::make_shared<ModelSource>(std::move(loader)), nullptr) {
  CompileSource(shape, std::move(settings), recording);
}

Session::Session(std::shared_ptr<const Registry> registry, const std::shared_ptr<CompiledFile>& file, Settings settings)
    : Session(std::move(registry), std::make_shared<ModelSource>(file, settings.is_on("recompile")), nullptr) {
  CheckSettings(*registry_, settings);
  desc_ = file->desc();
  compiler_.emplace(registry_, source_, desc_, std::move(settings), *counters_, Recording::kOff).OpenFile(file);
  file->CloseDescriptor();
  if (!file->has_proved_bounds() && desc_.gears.empty()) ProveOutputBounds();
  SetUpState();
}

void Session::NarrowInputs(const std::function<void(std::vector<Port>&)>& narrow) {
  narrow(desc_.inputs);
  SetUpState();
}

void Session::SetUpState() {
  if (settings().names("state").empty()) {
    if (settings().count("state_capacity") > 0) Reject("state_capacity is given, but no state");
    return;
  }
  if (!desc_.gears.empty()) Reject("a model with gears cannot have a state");
  desc_without_state_ = WithoutState(desc_, *compiler_->state_pairs());
  own_state_ = std::make_shared<State>(compiler_->state_pairs(), desc_, settings().count("state_capacity"));
}

const std::shared_ptr<State>& Session::own_state() const {
  if (!own_state_) Reject("the session has no state; name its inputs and outputs with the option 'state'");
  return own_state_;
}

std::unique_ptr<State> Session::NewState() const {
  return std::make_unique<State>(own_state()->pairs(), desc_, settings().count("state_capacity"));
}

std::unique_ptr<Session> Session::With(Settings settings, std::shared_ptr<Counters> counters) const {
  const auto shape = [&](ModelDesc& desc) {
    desc = desc_;
    for (Gear& gear : desc.gears) gear.outputs.clear();
  };
  std::unique_ptr<Session> other(new Session(registry_, source_, std::move(counters)));
  other->CompileSource(shape, std::move(settings), Recording::kOff);
  return other;
}

std::unique_ptr<Session> Session::Feeding(const std::vector<std::string>& names) const {
  ModelDesc fed = desc_;
  for (const std::string& name : names) {
    const auto port = std::ranges::find(fed.default_inputs, name, &Port::name);
    if (port == fed.default_inputs.end()) Reject("the model has no input '", name, "' with a default");
    if (const char* obstacle = source_->obstacle()) {
      Reject("input '", name, "' is compiled in with its default. To be fed, the model must be compiled again, but ",
             obstacle);
    }
    fed.inputs.push_back(*port);
    fed.default_inputs.erase(port);
  }
  const std::vector<Port> added(fed.inputs.begin() + std::ssize(desc_.inputs), fed.inputs.end());
  Model model = source_->Load();
  for (Port& input : fed.inputs | std::views::drop(desc_.inputs.size())) {
    input.default_value = TurnIntoInput(input, model);
    // A gear fixes every shape.
    for (Gear& gear : fed.gears) gear.inputs.push_back(input.default_value->type);
  }
  for (Gear& gear : fed.gears) gear.outputs.clear();

  const auto load = [source = source_, added] {
    Model loaded = source->Load();
    for (const Port& input : added) TurnIntoInput(input, loaded);
    return loaded;
  };
  std::unique_ptr<Session> other(new Session(registry_, std::make_shared<ModelSource>(load), counters_));
  other->desc_ = std::move(fed);
  other->Compile(std::move(model), settings(), Recording::kOff, compiler_->state_pairs());
  other->own_state_ = own_state_;
  return other;
}

void Session::CompileSource(const std::function<void(ModelDesc&)>& shape, Settings settings, Recording recording) {
  CheckSettings(*registry_, settings);
  Model model = [&] {
    const Phase phase(settings.tracer.get(), "compile", "read the model");
    return source_->Load();
  }();
  desc_.inputs = PortsOf(model, model.graph.inputs);
  desc_.default_inputs = DefaultInputsOf(model);
  desc_.declared_outputs = DeclaredOutputsOf(model);
  desc_.metadata = std::exchange(model.metadata, {});
  shape(desc_);
  Compile(std::move(model), std::move(settings), recording);
}

void Session::Compile(Model model, Settings settings, Recording recording, StatePairs state_pairs) {
  compiler_.emplace(registry_, source_, desc_, std::move(settings), *counters_, recording, std::move(state_pairs))
      .CompileAll(std::move(model));
  ProveOutputBounds();
  SetUpState();
}

void Session::ProveOutputBounds() {
  std::vector<const CompiledModel*> compiled(compiler_->gear_count());
  for (size_t gear = 0; gear < compiled.size(); ++gear) compiled[gear] = &executable(gear)->compiled();
  DescribeOutputs(compiled, desc_);
}

std::pair<std::shared_ptr<Executable>, std::shared_ptr<const Plan>> Session::Prepare(
    size_t gear, std::span<const ValueType> inputs) {
  std::pair<std::shared_ptr<Executable>, std::shared_ptr<const Plan>> prepared;
  compiler_->WithExecutable(gear, {}, [&](const std::shared_ptr<Executable>& executable) {
    auto plan = executable->Prepare(inputs);
    if (plan) prepared = {executable, *plan};
    return std::move(plan).error_or(LateRefusals());
  });
  return prepared;
}

void Session::Run(const RunRequest& request) {
  if (!settings().names("target").empty()) Reject("a session that compiles for a target cannot run");
  if (request.state != nullptr && request.state->pairs() != own_state()->pairs())
    Reject("the state belongs to another session");
  State* state = request.state != nullptr ? request.state : own_state_.get();
  const RunControl user{.cancelled = request.cancelled};
  std::optional<TimeLimit> limit;
  if (request.time_limit_seconds > 0) limit.emplace(std::chrono::duration<double>(request.time_limit_seconds), user);
  const RunControl control{counters_->runs++, limit ? limit->flag() : user.cancelled};
  const Phase phase(settings().tracer.get(), "run", "run");

  Turnstile::Turn turn;
  const FreeList<Exchange>::Loan exchange = exchanges_.Borrow(desc_, *compiler_->state_pairs());
  const boost::scope::scope_exit end([&] { exchange->End(); });
  try {
    if (state != nullptr) turn = state->Enter(control);
    exchange->Begin(request, state);
    CheckAndRun(*exchange, control);
    exchange->Commit();
  } catch (const std::exception& failure) {
    ++counters_->errors;
    const std::string survivors = exchange->WhatSurvives(state != nullptr);
    if (user.is_cancelled()) Throw(Code::kCancelled, "the run was cancelled", survivors);
    if (control.is_cancelled()) {
      Throw(Code::kCancelled, "the run passed its time limit of ", std::llround(request.time_limit_seconds * 1000),
            " ms", survivors);
    }
    const auto* error = dynamic_cast<const Error*>(&failure);
    if (survivors.empty()) throw;
    Throw(error != nullptr ? error->code() : Code::kFailed, failure.what(), survivors);
  }
}

std::vector<Tensor> Session::Run(const std::vector<Tensor>& inputs) {
  std::vector<PlacedTensor> tensors;
  tensors.reserve(inputs.size() + desc().outputs.size());
  for (const Tensor& input : inputs) tensors.push_back({nullptr, input});
  tensors.resize(inputs.size() + desc().outputs.size());
  std::vector<PlacedTensor*> pointers(tensors.size());
  std::ranges::transform(tensors, pointers.begin(), [](PlacedTensor& tensor) { return &tensor; });
  const std::vector<const PlacedTensor*> given(pointers.begin(), pointers.begin() + std::ssize(inputs));
  Run({given, std::span(pointers).subspan(inputs.size())});
  return tensors | std::views::drop(inputs.size()) | std::views::transform(&PlacedTensor::tensor) |
         std::ranges::to<std::vector>();
}

void Session::CheckAndRun(Exchange& exchange, const RunControl& control) {
  const size_t gear = CheckInputs(desc_, exchange.inputs());
  try {
    RunOrFallBack(gear, exchange, control);
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
    const std::string conflict = DescribeConflict(desc_.inputs, exchange.inputs());
    if (conflict.empty()) throw;
    Reject(conflict, ", and so ", error.what());
  }
}

void Session::RunOrFallBack(size_t gear, Exchange& exchange, const RunControl& control) {
  try {
    compiler_->WithExecutable(gear, control, [&](const std::shared_ptr<Executable>& executable) {
      return exchange.RunOn(executable, control);
    });
  } catch (const StoreLost& lost) {
    if (!settings().is_on("fall_back") || control.is_cancelled() || !exchange.can_run_again()) throw;
    FallbackFor(lost, control).RunOrFallBack(gear, exchange, control);
  }
}

Session& Session::FallbackFor(const StoreLost& lost, const RunControl& control) {
  const Turnstile::Turn turn = falling_back_.Enter(control);
  std::unique_ptr<Session>& fallback = fallbacks_[lost.store];
  try {
    if (!fallback) fallback = With(Without(settings(), lost.store), counters_);
  } catch (const Error& error) {
    throw StoreLost(lost.store, StrCat(lost.what(), "; and without that store, ", error.what()));
  }
  registry_->log().Warn(lost.what(), "; finishing the run on the other stores");
  ++counters_->fallbacks;
  return *fallback;
}

void Session::Save(const std::filesystem::path& path, const OperatorFacts& single_op) {
  std::vector<const CompiledModel*> compiled;
  for (size_t gear = 0; gear < compiler_->gear_count(); ++gear) {
    const std::vector<ValueType>& types = compiler_->InputsOf(gear);
    if (std::ranges::all_of(types, &ValueType::is_plannable)) Prepare(gear, types);
    compiled.push_back(&executable(gear)->compiled());
  }
  const std::optional<Model> source = settings().is_on("strip") ? std::nullopt : std::optional(LoadSource());
  WriteCompiledFile(path, {desc_, settings(), source ? &*source : nullptr, compiled, single_op,
                           StoresLeftIdle(*registry_, settings())});
}

}  // namespace mortise::host
