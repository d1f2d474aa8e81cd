#include "tools/check/store_checks.hpp"

#include <algorithm>
#include <ranges>

#include "base/guarded.hpp"
#include "frontend/onnx_file.hpp"
#include "ops/domains.hpp"
#include "ops/op_def.hpp"
#include "tools/check/expectation.hpp"
#include "tools/check/fusion_search.hpp"
#include "tools/check/model_cases.hpp"

namespace mortise::host {
namespace {

constexpr const char* kNoReference = "the reference lacks it; give cases of your own with --cases";

// For a check in which no case was right and none was wrong.
CheckVerdict VerdictWithoutCases(const std::string& name, const StepResult& furthest) {
  switch (furthest.outcome) {
    case Outcome::kGivenBack:
      return {MORTISE_CHECK_FAILED, name, "it accepts nodes, and then fails every one: " + furthest.detail};
    case Outcome::kUnchecked:
      return {MORTISE_CHECK_UNCHECKED, name, kNoReference};
    case Outcome::kRefused:
      return {MORTISE_CHECK_UNTESTED, name, "it refused every case; the first because " + furthest.detail};
    default:
      return {MORTISE_CHECK_UNTESTED, name, "no case is generated for it; give your own with --cases"};
  }
}

}  // namespace

StoreChecks::StoreChecks(const CheckOptions& options, const Bench& bench, Journal& journal, const CheckListener& report,
                         std::string prefix)
    : options_(options),
      store_(*bench.subject->stores().at(bench.store)),
      prover_(bench, journal),
      examiner_(prover_, store_),
      report_(report),
      prefix_(std::move(prefix)) {}

void StoreChecks::Report(CheckVerdict verdict) const {
  verdict.name.insert(0, prefix_);
  report_(verdict);
}

CheckVerdict StoreChecks::Fail(const std::string& name, const StepResult& result, const std::string& description,
                               const std::function<Case()>& make) {
  CheckVerdict verdict{MORTISE_CHECK_FAILED, name, StrCat(result.detail, ". Case: ", description)};
  if (options_.failure_directory.empty()) return verdict;
  std::string folder_name = (prefix_ + name).substr(0, 200);
  std::ranges::replace_if(folder_name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  const std::filesystem::path folder = absolute(options_.failure_directory) / folder_name;
  const StepResult saved = prover_.journal().Step([&] {
    Case test = make();
    const Expectation fills_in_the_outputs(prover_.bench().reference, prover_.bench().precision, test);
    SaveCase(test, folder);
    return StepResult();
  });
  saved.has_failed() ? verdict.detail += "; the case could not be saved: " + saved.detail : verdict.saved = folder;
  return verdict;
}

CheckVerdict StoreChecks::CheckCases(const std::string& name, std::vector<Case> cases, const char* unit) {
  StepResult furthest{Outcome::kInvalid};
  size_t passed = 0;
  for (Case& test : cases) {
    const StepResult result =
        prover_.journal().Step([&] { return TryCase(prover_.bench(), test, Rigour::kConcurrent); });
    formed_groups_.insert_range(result.groups);
    if (result.has_failed()) return Fail(name, result, test.description, [&] { return test; });
    if (result.outcome == Outcome::kPassed) passed += cases.size() > 1 ? 1 : static_cast<size_t>(result.amount);
    if (result.outcome > furthest.outcome) furthest = result;
    test = {};
  }
  if (passed == 0) return VerdictWithoutCases(name, furthest);
  return {MORTISE_CHECK_PASSED, name, StrCat(passed, " ", unit, passed == 1 ? "" : "s")};
}

void StoreChecks::CheckGivenCase(const Case& test) {
  for (const Node& node : LoadOnnxBytes(test.model).graph.nodes) ops_of_given_cases_.insert(node.op->type);
  CheckVerdict verdict = CheckCases("case " + test.description, {test}, "data set");
  if (verdict.verdict == MORTISE_CHECK_UNCHECKED || verdict.detail.starts_with("no case"))
    verdict = {MORTISE_CHECK_UNCHECKED, verdict.name, "it has no output_0.pb, and the reference cannot run it"};
  Report(verdict);
}

void StoreChecks::CheckModel(const std::string& path) {
  const std::string name = "model " + path;
  std::optional<std::vector<Case>> cases;
  const StepResult cut = prover_.journal().Step([&] {
    cases = CasesOfModel(prover_.bench(), path);
    return StepResult();
  });
  if (cut.has_failed()) return Report({MORTISE_CHECK_FAILED, name, cut.detail});
  // The step was taken from the journal, so this process has yet to do its work.
  if (!cases) cases = CasesOfModel(prover_.bench(), path);
  if (cases->empty())
    return Report({MORTISE_CHECK_UNTESTED, name, "the store takes no node of it; `mortise explain` says why"});
  Report(CheckCases(name, *std::move(cases), "case"));
}

CheckVerdict StoreChecks::Conclude(const std::string& name, const Examination& found) {
  if (found.failed)
    return Fail(name, found.result, ToString(found.failed->ToScenario().value()),
                [&] { return prover_.CaseOf(*found.failed); });
  if (found.result.outcome != Outcome::kPassed) return VerdictWithoutCases(name, found.result);
  return {MORTISE_CHECK_PASSED, name, found.coverage.Summary(), "", found.coverage.ToJson()};
}

void StoreChecks::CheckGroups(const std::map<std::string, std::map<size_t, Row>>& anchors) {
  const FoundFusions found = FindFusions(prover_, store_, options_.ops, anchors);
  if (found.failed) {
    Report(Conclude("fusions", {found.failure, found.failed}));
  } else {
    Report({MORTISE_CHECK_PASSED, "fusions",
            StrCat("of ", found.offer_count, " chains offered, these kinds formed groups: ",
                   found.subjects.empty() ? "none" : Join(found.subjects, "; ", NameOfGroup))});
  }
  for (const Subject& group : found.subjects) {
    const std::string name = "group " + NameOfGroup(group);
    const CheckVerdict verdict = Conclude(name, examiner_.Examine(group));
    Report(verdict);
    if (verdict.verdict != MORTISE_CHECK_UNTESTED) formed_groups_.insert(group.group);
    if (verdict.verdict != MORTISE_CHECK_PASSED) continue;
    groups_by_member_[group.type].insert(group.group);
    for (const Chain& chain : group.chains) {
      for (const std::string& member : Fields(OperatorsOf(chain), ", ")) groups_by_member_[member].insert(group.group);
    }
  }
}

void StoreChecks::CheckOperatorsAndGroups() {
  std::set<std::pair<std::string, std::string>> ops;
  for (const auto& [type, op] : store_.ops()) {
    const bool is_wanted = options_.ops.empty() || std::ranges::contains(options_.ops, type);
    if (is_wanted && op.domain != MORTISE_DOMAIN && (op.domain.empty() || !ops_of_given_cases_.contains(type)))
      ops.emplace(op.domain, type);
  }
  std::map<std::string, std::map<size_t, Row>> anchors;
  std::vector<CheckVerdict> refused_alone;
  for (const auto& [domain, type] : ops) {
    const std::string name = StrCat(domain, domain.empty() ? "" : ".", type);
    if (!domain.empty() && (domain == kAscendDomain || FindOpDef(domain, type) == nullptr)) {
      std::optional<std::vector<Case>> cases = domain == kAscendDomain ? GenerateAscendCases(type) : std::nullopt;
      Report(cases ? CheckCases(name, *std::move(cases), "case")
                   : CheckVerdict{MORTISE_CHECK_UNCHECKED, name, kNoReference});
      continue;
    }
    const Examination found = examiner_.Examine({domain, type});
    if (domain.empty()) anchors[type] = found.anchors;
    CheckVerdict verdict = Conclude(name, found);
    found.result.outcome == Outcome::kRefused ? refused_alone.push_back(std::move(verdict))
                                              : Report(std::move(verdict));
  }
  if (store_.fusion()) CheckGroups(anchors);

  for (const CheckVerdict& verdict : refused_alone) {
    const auto groups = groups_by_member_.find(verdict.name);
    Report(groups == groups_by_member_.end()
               ? verdict
               : CheckVerdict{MORTISE_CHECK_PASSED, verdict.name,
                              "only in groups: " + Join(groups->second, ", ", std::identity())});
  }
  for (const auto& [type, op] : store_.ops()) {
    if (op.declares_group() && !formed_groups_.contains(type) && options_.ops.empty())
      Report({MORTISE_CHECK_UNTESTED, "group " + type, "no case formed it; give a model that has one with --model"});
  }
}

}  // namespace mortise::host
