#include "tools/check/trial.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <future>
#include <set>

#include "base/files.hpp"
#include "compiler/place.hpp"
#include "compiler/simplify.hpp"
#include "frontend/onnx_file.hpp"
#include "ops/work.hpp"
#include "runtime/session.hpp"
#include "tools/check/decoding.hpp"
#include "tools/check/expectation.hpp"
#include "tools/check/generate/scenario.hpp"
#include "tools/check/guarded_run.hpp"

namespace mortise::host {
namespace {

constexpr const char* kAcceptsAndFails = "it accepts the node, and then fails";

// Only the references help out, with formats and with nodes that are refused.
std::unique_ptr<Session> OpenSubject(const Bench& bench, const Case& test) {
  Settings settings = OnlyReferences(*bench.subject, bench.store);
  settings.text("precision") = bench.precision;
  // A saved file has no originals, so that loading it tests the store's saved tasks and cannot compile it again.
  settings.is_on("strip") = true;
  return std::make_unique<Session>(
      bench.subject, [&test] { return LoadOnnxBytes(test.model); }, [](ModelDesc& /*desc*/) {}, std::move(settings),
      Recording::kOn);
}

// Throws if one is not as a refusal should be.
std::string FirstRefusal(const Bench& bench, const Node& node) {
  const auto refusal = std::ranges::find(node.refusals, bench.store, &Refusal::store);
  if (refusal == node.refusals.end()) return "";
  if (refusal->reason == kNoReason) Throw(Code::kFailed, "it refuses without a reason");
  if (refusal->reason.contains("Supported failed: "))
    Throw(Code::kFailed, refusal->reason, "; a refusal has the code MORTISE_UNSUPPORTED");
  return refusal->reason;
}

// Whether the store has the case's subjects as they are written, or else its reason. Taking the parts of a function, or
// a narrow node in float32, is a claim about other nodes.
StepResult Placement(const Bench& bench, const Case& test, const Model& model, const StoreSet& stores) {
  StepResult result{Outcome::kRefused};
  ForEachNode(model.graph, [&](const Node& placed) {
    std::set<std::string> taken;
    for (const Node& node : placed.is_group() ? std::span(placed.members) : std::span(&placed, 1)) {
      const Origin& origin = model.origins[node.origins[0]];
      const bool is_subject = test.subjects.empty() || std::ranges::contains(test.subjects, origin.name);
      if (std::string reason = FirstRefusal(bench, node); is_subject && result.detail.empty())
        result.detail = std::move(reason);
      const bool is_as_written = node.op->type == origin.op_type && !node.is_widened;
      if (is_subject && (is_as_written || test.subjects.empty())) taken.insert(origin.name);
    }
    if (placed.store != stores.Find(bench.store) || taken.size() < std::max<size_t>(test.subjects.size(), 1)) return;
    result.outcome = Outcome::kPassed;
    if (placed.is_group()) result.groups.push_back(placed.op->type);
  });
  return result;
}

StepResult Placement(const Bench& bench, const Case& test, Session& session) {
  const std::shared_ptr<Executable> executable = session.executable(0);
  return Placement(bench, test, executable->model(), executable->stores());
}

// A word of task bytes counts as an address if it points into a page that is in use. Sizes and floats almost never
// do, though they may point into the terabytes that a sanitizer or a driver reserves.
bool HoldsAddress(std::string_view bytes) {
  const auto page = static_cast<uintptr_t>(getpagesize());
  for (size_t at = 0; at + sizeof(uintptr_t) <= bytes.size(); ++at) {
    uintptr_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    const bool is_plausible =
        word >> 44 != 0 && word >> 48 == 0 && (word & 0xffffffU) != 0 && (word >> 24 & 0xffffU) != 0;
    unsigned char is_resident = 0;
    void* const start = reinterpret_cast<void*>(word / page * page);  // NOLINT(performance-no-int-to-ptr)
    if (is_plausible && mincore(start, 1, &is_resident) == 0 && (is_resident & 1) != 0) return true;
  }
  return false;
}

std::vector<std::string> TaskBytes(const Bench& bench, const Executable& executable) {
  std::vector<std::string> tasks;
  for (const auto& [key, record] : executable.compiled().work[executable.stores().Find(bench.store)].records) {
    tasks.push_back(record.bytes.value_or(""));
  }
  return tasks;
}

auto PrepareFor(Session& session, const Tensors& inputs) {
  std::vector<ValueType> types(inputs.size());
  std::ranges::transform(inputs, types.begin(), &Tensor::type);
  return WithContext([] { return kAcceptsAndFails; }, [&] { return session.Prepare(0, types); });
}

// Returns the outputs of a run between guards, by their positions.
std::map<size_t, Tensor> ExamineTasks(const Bench& bench, const Case& test, Session& session) {
  const Tensors& inputs = test.data[0].inputs;
  const auto [executable, plan] = PrepareFor(session, inputs);
  // A second session that is alive at the same time has other addresses. So if the task bytes hold an address, those
  // of the two sessions differ.
  const std::unique_ptr<Session> twin = OpenSubject(bench, test);
  const std::vector<std::string> tasks = TaskBytes(bench, *executable);
  if (tasks != TaskBytes(bench, *PrepareFor(*twin, inputs).first))
    Throw(Code::kFailed, "its task bytes differ between two sessions, so they hold a pointer or uninitialised bytes");
  if (std::ranges::any_of(tasks, HoldsAddress)) Throw(Code::kFailed, "its task bytes hold a pointer");
  return plan ? RunBetweenGuards(executable->compiled(), *plan, inputs) : std::map<size_t, Tensor>();
}

void TryReloaded(const Bench& bench, const Case& test, const Expectation& expectation, Session& session) {
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / StrCat("mortise-check-", RandomName(), ".mtm");
  session.Save(path, {});
  const auto file = std::make_shared<CompiledFile>(path);
  remove(path);
  WithContext([] { return "after its task bytes are reloaded"; },
              [&] {
                Settings as_saved;
                as_saved.is_on("recompile") = false;
                Session reloaded(bench.subject, file, as_saved);
                for (size_t i = 0; i < test.data.size(); ++i)
                  expectation.Check(i, reloaded.Run(test.data[i].inputs), "its result is wrong");
              });
}

void TryConcurrently(const Case& test, const Expectation& expectation, Session& session) {
  constexpr size_t kThreads = 4;
  constexpr int kLeastRuns = 10;
  // A race needs runs to overlap, which on a busy machine takes a few of the scheduler's time slices.
  constexpr std::chrono::milliseconds kLeastTime(40);
  const auto until = std::chrono::steady_clock::now() + kLeastTime;
  const auto run = [&](size_t data_set) {
    for (int runs = 0; runs < kLeastRuns || std::chrono::steady_clock::now() < until; ++runs)
      expectation.Check(data_set, session.Run(test.data[data_set].inputs),
                        "it races: concurrent runs give another result");
  };
  std::array<std::future<void>, kThreads> threads;
  for (size_t i = 0; i < kThreads; ++i) threads[i] = std::async(std::launch::async, run, i % test.data.size());
  for (std::future<void>& thread : threads) thread.get();
}

double CostOfRun(const Model& model) {
  double cost = 0;
  for (const Node& node : model.graph.nodes) {
    cost += EstimateFlops(model, node, {});
    const auto add = [&](ValueId id) {
      const Shape shape = model[id].type.shape.value_or(Shape());
      cost += kOperationsForAnElement * std::abs(std::ranges::fold_left(shape, 1.0, std::multiplies<double>()));
    };
    node.ForEachRead(add);
    node.ForEachOutput(add);
  }
  return cost;
}

}  // namespace

std::shared_ptr<const StoreSet> Bench::OpenStores() const {
  const Settings references = OnlyReferences(*subject, store);
  const size_t threads = subject->thread_count();
  return std::make_shared<const StoreSet>(subject, references.names("exclude"), threads, threads, precision);
}

const StoreSet& Bench::stores() const {
  if (!opened_stores) opened_stores = OpenStores();
  return *opened_stores;
}

StepResult ProbeCase(const Bench& bench, const Case& test) {
  const CompileOptions options = bench.options();
  const Denials none;
  Model model;
  const Compilation compilation{model, bench.stores(), options, none};
  try {
    model = LoadOnnxBytes(test.model);
    Simplify(compilation, model.graph);
    const double cost = CostOfRun(model);
    // A node of constants alone has been folded.
    const auto is_subject = [&](const Node& node) { return std::ranges::contains(test.subjects, node.name); };
    if (cost > kMostOperationsInACase || std::ranges::none_of(model.graph.nodes, is_subject))
      return {Outcome::kInvalid};
    Place(compilation, model.graph);
    StepResult result = Placement(bench, test, model, bench.stores());
    result.amount = cost;
    return result;
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument && error.code() != Code::kUnsupported) throw;
    return {Outcome::kInvalid};
  }
}

StepResult TryCase(const Bench& bench, Case& test, Rigour rigour) {
  const Expectation expectation(bench.reference, bench.precision, test);
  if (expectation.outcome() == Outcome::kInvalid) return {Outcome::kInvalid};
  const auto refusal = [&](Outcome outcome, const std::string& reason) {
    // Refusing what the reference can run is the store's right.
    if (expectation.outcome() == Outcome::kPassed && !expectation.can_reference_run())
      Throw(Code::kFailed, "the store takes no node of it: ", reason);
    return StepResult{outcome, reason};
  };
  try {
    const std::unique_ptr<Session> session = OpenSubject(bench, test);
    if (const StepResult placed = Placement(bench, test, *session); placed.outcome == Outcome::kRefused)
      return refusal(Outcome::kRefused, placed.detail);
    if (expectation.outcome() == Outcome::kUnchecked) return {Outcome::kUnchecked};

    const std::map<size_t, Tensor> guarded = ExamineTasks(bench, test, *session);
    StepResult result;
    for (size_t i = 0; i < test.data.size(); ++i) {
      const Tensors outputs =
          WithContext([] { return kAcceptsAndFails; }, [&] { return session->Run(test.data[i].inputs); });
      StepResult placed = Placement(bench, test, *session);
      if (placed.outcome == Outcome::kRefused) return i == 0 ? refusal(Outcome::kGivenBack, placed.detail) : result;
      expectation.Check(i, outputs, "its result is wrong");
      result = {Outcome::kPassed, "", std::move(placed.groups), static_cast<double>(i + 1)};
    }
    for (const auto& [output, tensor] : guarded)
      expectation.Check(0, output, tensor, "its result depends on memory that it has not written");
    if (rigour >= Rigour::kDecoding) TryDecoding(bench, test, expectation, result);
    if (rigour >= Rigour::kReloaded) TryReloaded(bench, test, expectation, *session);
    if (rigour >= Rigour::kConcurrent) TryConcurrently(test, expectation, *session);
    return result;
  } catch (const Error& error) {
    if (error.code() != Code::kUnsupported) throw;
    return refusal(Outcome::kRefused, error.what());
  }
}

}  // namespace mortise::host
