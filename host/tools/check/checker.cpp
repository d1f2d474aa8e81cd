#include "tools/check/checker.hpp"

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "base/guarded.hpp"
#include "frontend/onnx_file.hpp"
#include "frontend/single_op/single_op_model.hpp"
#include "tools/check/library_checks.hpp"

namespace mortise::host {
namespace {

namespace fs = std::filesystem;

constexpr int32_t kRunning = 0;
constexpr const char* kNoReference = "the reference lacks it; give cases of your own with --cases";

struct Verdict {
  MortiseCheckVerdict verdict;
  std::string detail;
};

struct Tally {
  std::map<Outcome, size_t> counts;
  std::map<Outcome, std::string> reasons;
  std::optional<Case> largest;  // That passed.
};

size_t InputBytes(const Case& test) {
  size_t total = 0;
  for (const Tensor& input : test.inputs) total += input.byte_size;
  return total;
}

// A store may fuse a node with the next, and some take no node by itself.
void AddGroups(const Store& store, std::vector<Case>& cases) {
  constexpr std::array kFollowers{"Relu", "Abs", "Neg", "Identity"};
  const auto* follower = std::ranges::find_if(kFollowers, [&](const char* type) { return store.ops().contains(type); });
  if (!store.fusion() || follower == kFollowers.end()) return;
  for (size_t i = 0, count = cases.size(); i < count; ++i) cases.push_back(WithFollower(cases[i], *follower));
}

// A folder of cases, or one case.
std::vector<fs::path> ListCaseFolders(const fs::path& folder) {
  if (exists(folder / "model.onnx")) return {folder};
  std::vector<fs::path> folders;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (exists(entry.path() / "model.onnx")) folders.push_back(entry.path());
  }
  if (folders.empty()) Reject(folder.native(), ": neither it nor a folder in it has a model.onnx");
  std::ranges::sort(folders);
  return folders;
}

class Checker {
 public:
  Checker(const CheckOptions& options, const CheckListener& report) : options_(options), report_(report) {}

  void Run() {
    for (const std::string& given : options_.case_directories) {
      if (SuffixOf(given) == ".json") {
        for (Case& test : LoadSingleOpCases(given)) vendor_cases_.emplace_back(test.description, std::vector{test});
        continue;
      }
      for (const fs::path& folder : ListCaseFolders(given)) vendor_cases_.emplace_back(folder, LoadCases(folder));
    }
    bench_.precision = options_.precision;
    bench_.reference = std::make_shared<const Registry>(RegistryOptions());
    std::vector<std::string> stores;
    const auto load = [&] {
      bench_.subject = Load();
      for (const auto& store : bench_.subject->candidates()[0].stores) stores.push_back(store->name());
      return Verdict{MORTISE_CHECK_PASSED, StrCat("stores: ", Join(stores, ", ", std::identity()))};
    };
    if (options_.death.check > 0) load();
    Check("load", load);
    if (stores.empty()) return;
    CheckOpsExist();
    if (!options_.only_cases)
      Check("exported symbols", [&] { return Verdict{MORTISE_CHECK_PASSED, CheckExports(options_.library)}; });
    for (const std::string& store : stores) {
      bench_.store = store;
      CheckStore(stores.size() > 1 ? store + ": " : "");
    }
    Check("finalize", [&] {
      bench_.subject = nullptr;
      return Verdict{MORTISE_CHECK_PASSED, "the plugin was finalised and released"};
    });
  }

 private:
  std::shared_ptr<const Registry> Load() {
    RegistryOptions host = options_.host;
    host.libraries = {fs::absolute(options_.library)};
    // The host only warns of what goes wrong while it lets go of a store.
    host.log_callback = [this, forward = host.log_callback, level = host.log_level](
                            MortiseLogLevel severity, const std::string& tag, const std::string& message) {
      if (tag == Log::kHostTag && (message.contains("Finalize failed") || message.contains("DestroySession failed")))
        warning_ = message;
      if (forward && severity >= level && tag != Log::kHostTag) forward(severity, tag, message);
    };
    host.log_level = std::min(host.log_level, MORTISE_LOG_WARNING);
    auto registry = std::make_shared<const Registry>(host);
    for (const Rejection& rejection : registry->candidates()[0].rejections) Throw(Code::kFailed, rejection.reason);
    return registry;
  }

  void CheckOpsExist() const {
    for (const std::string& type : options_.ops) {
      const auto lists = [&](const auto& store) { return store->ops().contains(type); };
      if (std::ranges::none_of(bench_.subject->candidates()[0].stores, lists))
        Reject("the plugin does not list '", type, "'");
    }
  }

  void CheckStore(const std::string& prefix) {
    const Store& store = *bench_.subject->stores().at(bench_.store);
    const auto passed = [](std::string detail) { return Verdict{MORTISE_CHECK_PASSED, std::move(detail)}; };
    if (!options_.only_cases) {
      Check(prefix + "operator table", [&] { return passed(CheckOpTable(store)); });
      Check(prefix + "life cycle", [&] { return passed(CheckLifeCycle(bench_, [&] { return Load(); })); });
      Check(prefix + "unknown values", [&] { return passed(CheckUnknownValues(bench_)); });
    }
    std::set<std::string> covered;
    for (auto& [folder, cases] : vendor_cases_) {
      for (const Node& node : LoadOnnxBytes(cases[0].model).graph.nodes) covered.insert(node.op->type);
      Check(StrCat(prefix, "case ", folder.native()), [&] { return CheckVendorCases(cases); });
    }
    std::set<std::pair<std::string, std::string>> ops;
    for (const auto& [type, op] : store.ops()) {
      const bool is_wanted =
          !options_.only_cases && (options_.ops.empty() || std::ranges::contains(options_.ops, type));
      if (is_wanted && op.domain != MORTISE_DOMAIN && (op.domain.empty() || !covered.contains(type)))
        ops.emplace(op.domain, type);
    }
    for (const auto& [domain, type] : ops) {
      Check(StrCat(prefix, domain, domain.empty() ? "" : ".", type), [&] {
        if (domain.empty() || (domain != kAscendDomain && FindOpDef(domain, type) != nullptr))
          return CheckOperator(store, domain, type);
        std::optional<std::vector<Case>> cases = domain == kAscendDomain ? GenerateAscendCases(type) : std::nullopt;
        if (!cases) return Verdict{MORTISE_CHECK_UNCHECKED, kNoReference};
        Tally tally;
        TryAll(store, type, *cases, tally);
        return Conclude(tally);
      });
    }
  }

  Verdict CheckVendorCases(std::vector<Case>& cases) {
    size_t passed = 0;
    for (Case& test : cases) {
      const TrialResult result = Step(test, [&] { return TryCase(bench_, test); });
      if (result.outcome == Outcome::kRefused || result.outcome == Outcome::kGivenBack) {
        // Refusing what the reference can run is the store's right.
        Case bare{"", test.model, test.inputs};
        if (RunReference(bench_, bare) == Outcome::kPassed)
          return {MORTISE_CHECK_UNTESTED, "it is refused: " + result.reason};
        Throw(Code::kFailed, "the store takes no node of it: ", result.reason);
      }
      if (result.outcome != Outcome::kPassed) continue;
      Stress(test);
      ++passed;
    }
    if (passed == 0) return {MORTISE_CHECK_UNCHECKED, "it has no output_0.pb, and the reference cannot run it"};
    return {MORTISE_CHECK_PASSED, StrCat(passed, passed == 1 ? " data set" : " data sets")};
  }

  // Returns whether any passed.
  bool TryAll(const Store& store, const std::string& type, std::vector<Case>& cases, Tally& tally) {
    const size_t passed_before = tally.counts[Outcome::kPassed];
    for (Case& test : cases) {
      TrialResult result = Step(test, [&] { return TryCase(bench_, test); });
      if (result.outcome == Outcome::kPassed && !std::ranges::contains(result.ops, type))
        result.outcome = Outcome::kRefused;
      ++tally.counts[result.outcome];
      tally.reasons.try_emplace(result.outcome, result.reason);
      if (result.outcome != Outcome::kPassed) continue;
      if (!store.is_reference()) Step(test, [&] { TryReloaded(bench_, test); });
      if (!tally.largest || InputBytes(test) > InputBytes(*tally.largest)) tally.largest = test;
    }
    return tally.counts[Outcome::kPassed] > passed_before;
  }

  Verdict CheckOperator(const Store& store, const std::string& domain, const std::string& type) {
    Tally tally;
    for (const OpVersion& op : VersionsToTry(store, domain, type)) {
      bool had_all_shapes = false;
      for (const DataType data_type : TypesToTry(op)) {
        // A reference takes everything, and has the same loops for every type.
        std::vector<Case> cases = GenerateCases(op, data_type, had_all_shapes && store.is_reference());
        AddGroups(store, cases);
        had_all_shapes = TryAll(store, type, cases, tally) || had_all_shapes;
      }
    }
    return Conclude(tally);
  }

  Verdict Conclude(Tally& tally) {
    auto& [counts, reasons, largest] = tally;
    if (largest) {
      Stress(*largest);
      return {MORTISE_CHECK_PASSED, StrCat(counts[Outcome::kPassed], " cases right, ",
                                           counts[Outcome::kRefused] + counts[Outcome::kGivenBack], " refused")};
    }
    if (counts[Outcome::kGivenBack] > 0)
      Throw(Code::kFailed, "it accepts nodes, and then fails every one: ", reasons[Outcome::kGivenBack]);
    if (counts[Outcome::kUnchecked] > 0) return {MORTISE_CHECK_UNCHECKED, kNoReference};
    if (counts[Outcome::kRefused] == 0)
      return {MORTISE_CHECK_UNTESTED, "no case is generated for it; give your own with --cases"};
    return {MORTISE_CHECK_UNTESTED, StrCat("it refused all ", counts[Outcome::kRefused], " cases; the first because ",
                                           reasons[Outcome::kRefused])};
  }

  void Stress(Case& test) {
    Step(test, [&] { TryReloaded(bench_, test); });
    Step(test, [&] { TryConcurrently(bench_, test); });
  }

  // Announces a step, and saves its case if it fails.
  template <class Body>
  std::invoke_result_t<Body> Step(Case& test, const Body& body) {
    Report(kRunning, test.description, ++step_);
    try {
      if (IsResuming() && step_ == options_.death.step) {
        RunReference(bench_, test);
        Throw(Code::kFailed, options_.death.cause);
      }
      return body();
    } catch (const Error& error) {
      Save(test);
      Throw(Code::kFailed, error.what(), ". Case: ", test.description);
    }
  }

  bool IsResuming() const { return check_ == options_.death.check && !options_.death.cause.empty(); }

  void Save(const Case& test) {
    if (options_.failure_directory.empty()) return;
    std::string name = name_;
    std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    const fs::path folder = fs::absolute(options_.failure_directory) / name.substr(0, 200);
    const Status status = Consume(Guarded([&] { SaveCase(test, folder); }));
    (status.ok() ? saved_ : warning_) =
        status.ok() ? folder.native() : StrCat("the case could not be saved: ", status.message());
  }

  void Check(std::string name, const std::function<Verdict()>& body) {
    if (check_ >= options_.death.check) {
      std::tie(name_, step_, saved_, warning_) = std::tuple(std::move(name), 0, "", "");
      Report(kRunning, "", 0);
      Verdict result{MORTISE_CHECK_FAILED, options_.death.cause};
      const Status status =
          IsResuming() && options_.death.step == 0 ? Ok() : Consume(Guarded([&] { result = body(); }));
      if (status.code() == Code::kInvalidArgument && check_ == 0) ThrowIfFailed(status);
      if (!status.ok() || !warning_.empty()) {
        result = {MORTISE_CHECK_FAILED,
                  StrCat(status.message(), status.ok() || warning_.empty() ? "" : "; ", warning_)};
      }
      Report(result.verdict, result.detail, step_);
    }
    ++check_;
  }

  void Report(int32_t verdict, const std::string& detail, size_t step) const {
    report_({check_, step, verdict, name_, detail, saved_});
  }

  const CheckOptions& options_;
  const CheckListener& report_;
  std::string warning_;  // Before the bench, whose stores may log as they go.
  Bench bench_;
  std::vector<std::pair<fs::path, std::vector<Case>>> vendor_cases_;
  size_t check_ = 0;
  size_t step_ = 0;
  std::string name_;
  std::string saved_;
};

}  // namespace

void RunChecks(const CheckOptions& options, const CheckListener& report) {
  if (!is_regular_file(options.library)) Reject(options.library.native(), ": there is no such library");
  Checker(options, report).Run();
}

}  // namespace mortise::host
