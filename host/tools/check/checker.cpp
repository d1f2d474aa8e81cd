#include "tools/check/checker.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/guarded.hpp"
#include "frontend/onnx_file.hpp"
#include "tools/check/library_checks.hpp"
#include "tools/check/store_checks.hpp"

namespace mortise::host {
namespace {

namespace fs = std::filesystem;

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

std::vector<Case> LoadGivenCases(const CheckOptions& options) {
  std::vector<Case> cases;
  for (const std::string& given : options.case_directories) {
    if (SuffixOf(given) == ".json") {
      cases.append_range(LoadSingleOpCases(given));
      continue;
    }
    for (const fs::path& folder : ListCaseFolders(given)) cases.push_back(LoadCase(folder));
  }
  return cases;
}

class Checker {
 public:
  Checker(const CheckOptions& options, Journal& journal, const CheckListener& report)
      : options_(options), journal_(journal), report_(report), given_cases_(LoadGivenCases(options)) {
    // A file that is no model is the user's mistake, and no fault of the plugin's.
    for (const std::string& path : options.models) OpenOnnxFile(path)();
    bench_.precision = options.precision;
    bench_.reference = std::make_shared<const Registry>(RegistryOptions{.threads = 1});
  }

  void Run() {
    if (!LoadSubject()) return;
    const auto& stores = bench_.subject->candidates()[0]->stores;
    for (const std::string& type : options_.ops) {
      if (std::ranges::none_of(stores, [&](const auto& store) { return store->ops().contains(type); }))
        Reject("the plugin does not list '", type, "'");
    }
    if (!options_.only_cases) Check("exported symbols", [&] { return CheckExports(options_.library); });
    for (const auto& store : stores) CheckStore(*store, stores.size() > 1 ? store->name() + ": " : "");
    Check("finalize", [&] {
      bench_.subject = nullptr;
      return "the plugin was finalised and released";
    });
  }

 private:
  bool LoadSubject() {
    Status bad_usage;
    const StepResult loaded = journal_.Step([&] {
      const Status status = Consume(Guarded([&] { bench_.subject = Load(); }));
      if (status.code() == Code::kInvalidArgument) bad_usage = status;
      ThrowIfFailed(status);
      return StepResult();
    });
    ThrowIfFailed(bad_usage);
    if (loaded.has_failed()) {
      report_({MORTISE_CHECK_FAILED, "load", loaded.detail});
      return false;
    }
    // If the step was taken from the journal, this process has yet to do its work.
    if (!bench_.subject) bench_.subject = Load();
    report_({MORTISE_CHECK_PASSED, "load",
             "stores: " +
                 Join(bench_.subject->candidates()[0]->stores, ", ", [](const auto& store) { return store->name(); })});
    return true;
  }

  std::shared_ptr<const Registry> Load() {
    RegistryOptions host = options_.host;
    host.libraries = {fs::absolute(options_.library)};
    // The host only warns of what goes wrong while it lets go of a store.
    host.log_callback = [&journal = journal_, forward = host.log_callback, level = host.log_level](
                            MortiseLogLevel severity, const std::string& tag, const std::string& message) {
      if (tag == Log::kHostTag && (message.contains("Finalize failed") || message.contains("DestroySession failed")))
        journal.Blame(message);
      if (forward && severity >= level && tag != Log::kHostTag) forward(severity, tag, message);
    };
    host.log_level = std::min(host.log_level, MORTISE_LOG_WARNING);
    auto registry = std::make_shared<const Registry>(host);
    const Candidate& library = *registry->candidates()[0];
    for (const Rejection& rejection : library.rejections) Throw(Code::kFailed, rejection.reason);
    for (const auto& store : library.stores) {
      if (store->lacks_device())
        Throw(Code::kFailed, "store '", store->name(), "' has no device here, so it can run nothing");
    }
    return registry;
  }

  void CheckStore(const Store& store, const std::string& prefix) {
    bench_.store = store.name();
    if (!options_.only_cases) {
      Check(prefix + "operator table", [&] { return CheckOpTable(store); });
      Check(prefix + "life cycle", [&] { return CheckLifeCycle(bench_, [&] { return Load(); }); });
      Check(prefix + "unknown values", [&] { return CheckUnknownValues(bench_); });
    }
    StoreChecks checks(options_, bench_, journal_, report_, prefix);
    for (const Case& test : given_cases_) checks.CheckGivenCase(test);
    for (const std::string& path : options_.models) checks.CheckModel(path);
    if (!options_.only_cases) checks.CheckOperatorsAndGroups();
    const StepResult closed = journal_.Step([&] {
      bench_.opened_stores = nullptr;
      return StepResult();
    });
    if (closed.has_failed()) report_({MORTISE_CHECK_FAILED, prefix + "end of a session", closed.detail});
  }

  // `body` returns what it saw, or throws what is wrong.
  void Check(const std::string& name, const std::function<std::string()>& body) {
    const StepResult result = journal_.Step([&] { return StepResult{Outcome::kPassed, body()}; });
    report_({result.has_failed() ? MORTISE_CHECK_FAILED : MORTISE_CHECK_PASSED, name, result.detail});
  }

  const CheckOptions& options_;
  Journal& journal_;
  const CheckListener& report_;
  std::vector<Case> given_cases_;
  Bench bench_;
};

}  // namespace

void RunChecks(const CheckOptions& options, Journal& journal, const CheckListener& report) {
  if (!is_regular_file(options.library)) Reject(options.library.native(), ": there is no such library");
  Checker(options, journal, report).Run();
}

}  // namespace mortise::host
