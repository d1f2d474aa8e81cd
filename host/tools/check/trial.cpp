#include "tools/check/trial.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <future>

#include "base/files.hpp"
#include "compiler/fold.hpp"
#include "frontend/onnx_file.hpp"
#include "runtime/session.hpp"
#include "tools/check/guarded_run.hpp"
#include "tools/numbers.hpp"

namespace mortise::host {
namespace {

using Tensors = std::vector<Tensor>;

// Only the references help out, with formats and with nodes that are refused.
Settings SettingsFor(const Registry& registry, const std::string& store, const std::string& precision) {
  Settings settings = OnlyReferences(registry, store);
  settings.text("precision") = precision;
  settings.is_on("optimize") = !store.empty();
  return settings;
}

Session Open(const std::shared_ptr<const Registry>& registry, const Case& test, Settings settings,
             Recording recording) {
  return {registry, [&test] { return LoadOnnxBytes(test.model); }, [](ModelDesc& /*desc*/) {}, std::move(settings),
          recording};
}

Session OpenSubject(const Bench& bench, const Case& test) {
  Settings settings = SettingsFor(*bench.subject, bench.store, bench.precision);
  // A saved file has no originals, so that loading it tests the store's saved tasks and cannot compile it again.
  settings.is_on("strip") = true;
  return Open(bench.subject, test, std::move(settings), Recording::kOn);
}

// Some tens of roundings in the type computed in. The absolute part follows the largest output, as cancellation does.
Tolerance ToleranceFor(const Tensor& wanted, const std::string& precision) {
  const DataType type = wanted.data_type();
  const bool is_float32 = type == DataType::kFloat32;
  double relative = is_float32 ? 2e-5 : 1e-9;
  if (type == DataType::kFloat16 || (is_float32 && precision == "fp16")) relative = 0x1p-8;
  if (type == DataType::kBFloat16 || (is_float32 && precision == "bf16")) relative = 0x1p-5;
  return {relative, relative * std::clamp(LargestMagnitude(wanted), 1.0, 256.0)};
}

void CheckOutputs(const Bench& bench, Session& session, const Tensors& got, const Tensors& wanted,
                  const char* failure) {
  const bool is_deterministic = std::ranges::all_of(session.executable(0)->model().graph.nodes, [](const Node& node) {
    return node.is_control_flow() || IsDeterministic(node);
  });
  for (size_t i = 0; i < got.size(); ++i) {
    if (!is_deterministic && got[i].type == wanted[i].type) continue;
    const Comparison comparison = Compare(got[i], wanted[i], ToleranceFor(wanted[i], bench.precision));
    if (comparison.mismatches > 0) Throw(Code::kFailed, failure, ", in output ", i, ": ", comparison.description);
  }
}

// What the store has of the model, or its reason for having nothing.
TrialResult Placement(const Bench& bench, const Executable& executable) {
  TrialResult result{Outcome::kRefused};
  const auto visit = [&](const Node& node, StoreId store) {
    const bool is_whole = node.op->type == executable.model().origins[node.origins[0]].op_type;
    if (is_whole && store == executable.stores().Find(bench.store)) result.ops.push_back(node.op->type);
    for (const Refusal& refusal : node.refusals) {
      if (refusal.store != bench.store) continue;
      if (refusal.reason == kNoReason) Throw(Code::kFailed, "it refuses without a reason");
      if (refusal.reason.contains("Supported failed: "))
        Throw(Code::kFailed, refusal.reason, "; a refusal has the code MORTISE_UNSUPPORTED");
      if (result.reason.empty()) result.reason = refusal.reason;
    }
  };
  ForEachNode(executable.model().graph, [&](const Node& node) {
    if (!node.is_group()) visit(node, node.store);
    for (const Node& member : node.members) visit(member, node.store);
  });
  if (!result.ops.empty()) result.outcome = Outcome::kPassed;
  return result;
}

// A word of task bytes counts as an address if it points into a mapped page. Sizes and floats almost never do.
bool HoldsAddress(std::string_view bytes) {
  const auto page = static_cast<uintptr_t>(getpagesize());
  for (size_t at = 0; at + sizeof(uintptr_t) <= bytes.size(); ++at) {
    uintptr_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    const bool is_plausible = word >> 44 != 0 && word >> 48 == 0 && (word & 0xffffffU) != 0;
    unsigned char is_resident = 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (is_plausible && mincore(reinterpret_cast<void*>(word / page * page), 1, &is_resident) == 0) return true;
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
  return WithContext([] { return "it accepts the node, and then fails"; }, [&] { return session.Prepare(0, types); });
}

}  // namespace

Outcome RunReference(const Bench& bench, Case& test) {
  try {
    if (!test.expected.empty()) return Outcome::kPassed;
    Session session = Open(bench.reference, test, SettingsFor(*bench.reference, "", "fp32"), Recording::kOff);
    test.expected = session.Run(test.inputs);
    return Outcome::kPassed;
  } catch (const Error& error) {
    return error.code() == Code::kUnsupported ? Outcome::kUnchecked : Outcome::kInvalid;
  }
}

TrialResult TryCase(const Bench& bench, Case& test) {
  const Outcome of_reference = RunReference(bench, test);
  if (of_reference == Outcome::kInvalid) return {of_reference};
  try {
    Session session = OpenSubject(bench, test);
    TrialResult result = Placement(bench, *session.executable(0));
    if (result.outcome == Outcome::kRefused) return result;
    if (of_reference == Outcome::kUnchecked) return {of_reference};

    const auto [executable, plan] = PrepareFor(session, test.inputs);
    // A second session that is alive at the same time has other addresses. So if the task bytes hold an address, those
    // of the two sessions differ.
    Session twin = OpenSubject(bench, test);
    const std::vector<std::string> tasks = TaskBytes(bench, *executable);
    if (tasks != TaskBytes(bench, *PrepareFor(twin, test.inputs).first)) {
      Throw(Code::kFailed, "its task bytes differ between two sessions, so they hold a pointer or uninitialised bytes");
    }
    if (std::ranges::any_of(tasks, HoldsAddress)) Throw(Code::kFailed, "its task bytes hold a pointer");
    if (plan) RunBetweenGuards(executable->compiled(), *plan, test.inputs);

    const Tensors outputs =
        WithContext([] { return "it accepts the node, and then fails"; }, [&] { return session.Run(test.inputs); });
    result = Placement(bench, *session.executable(0));
    if (result.outcome == Outcome::kRefused) return {Outcome::kGivenBack, result.reason};
    CheckOutputs(bench, session, outputs, test.expected, "its result is wrong");
    return result;
  } catch (const Error& error) {
    if (error.code() != Code::kUnsupported) throw;
    return {Outcome::kRefused, error.what()};
  }
}

void TryReloaded(const Bench& bench, const Case& test) {
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / StrCat("mortise-check-", RandomName(), ".mtm");
  {
    Session session = OpenSubject(bench, test);
    session.Run(test.inputs);
    session.Save(path, {});
  }
  const auto file = std::make_shared<CompiledFile>(path);
  remove(path);
  WithContext([] { return "after its task bytes are reloaded"; },
              [&] {
                Settings as_saved;
                as_saved.is_on("recompile") = false;
                Session reloaded(bench.subject, file, as_saved);
                CheckOutputs(bench, reloaded, reloaded.Run(test.inputs), test.expected, "its result is wrong");
              });
}

void TryConcurrently(const Bench& bench, const Case& test) {
  constexpr size_t kThreads = 4;
  constexpr int kLeastRuns = 10;
  // A race needs runs to overlap, which on a busy machine takes a few of the scheduler's time slices.
  constexpr std::chrono::milliseconds kLeastTime(40);
  Session session = OpenSubject(bench, test);
  const std::array inputs{test.inputs, test.other_inputs.empty() ? test.inputs : test.other_inputs};
  const std::array alone{session.Run(inputs[0]), session.Run(inputs[1])};
  const auto until = std::chrono::steady_clock::now() + kLeastTime;
  const auto run = [&](size_t side) {
    for (int runs = 0; runs < kLeastRuns || std::chrono::steady_clock::now() < until; ++runs) {
      const Tensors outputs = session.Run(inputs[side]);
      if (std::ranges::equal(outputs, alone[side], {}, &Tensor::bytes, &Tensor::bytes)) continue;
      CheckOutputs(bench, session, outputs, alone[side], "it races: concurrent runs give another result");
    }
  };
  std::array<std::future<void>, kThreads> threads;
  for (size_t i = 0; i < kThreads; ++i) threads[i] = std::async(std::launch::async, run, i % 2);
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace mortise::host
