// The checks of one store that run nodes: its operators, its groups, and the cases and models that the user gives.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tools/check/checker.hpp"
#include "tools/check/examination.hpp"

namespace mortise::host {

class StoreChecks {
 public:
  // All must outlive it. `prefix` goes before the name of each check.
  StoreChecks(const CheckOptions& options, const Bench& bench, Journal& journal, const CheckListener& report,
              std::string prefix);

  void CheckGivenCase(const Case& test);
  void CheckModel(const std::string& path);
  // Call it last, since it reports what nothing has reached.
  void CheckOperatorsAndGroups();

 private:
  CheckVerdict CheckCases(const std::string& name, std::vector<Case> cases, const char* unit);
  CheckVerdict Conclude(const std::string& name, const Examination& found);
  CheckVerdict Fail(const std::string& name, const StepResult& result, const std::string& description,
                    const std::function<Case()>& make);
  void CheckGroups(const std::map<std::string, std::map<size_t, Row>>& anchors);
  void Report(CheckVerdict verdict) const;

  const CheckOptions& options_;
  const Store& store_;
  Prover prover_;
  Examiner examiner_;
  const CheckListener& report_;
  std::string prefix_;
  std::set<std::string> ops_of_given_cases_;
  std::set<std::string> formed_groups_;
  std::map<std::string, std::set<std::string>> groups_by_member_;  // Those that passed.
};

}  // namespace mortise::host
