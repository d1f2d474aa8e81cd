#include "tools/check/coverage.hpp"

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "base/json.hpp"

namespace mortise::host {
namespace {

std::map<std::string, std::set<std::string>> NeverTried(const Coverage& coverage) {
  std::map<std::string, std::set<std::string>> never;
  for (const auto& [factor, levels] : coverage.refused) {
    for (const std::string& level : levels) {
      if (!coverage.tried.contains(factor) || !coverage.tried.at(factor).contains(level)) never[factor].insert(level);
    }
  }
  return never;
}

}  // namespace

std::string Coverage::Summary() const {
  std::string text = StrCat(cases, " cases right");
  if (tried.contains("type")) text += StrCat(" in ", Join(tried.at("type"), ", ", std::identity()));
  if (pairs > 0) text += StrCat("; ", pairs, " pairs");
  if (!longest.empty()) {
    const auto [least, most] = std::ranges::minmax(longest | std::views::values);
    text += StrCat("; axes up to ", least, most > least ? StrCat(" to ", most) : "");
  }
  if (shared_graphs > 0) text += StrCat("; ", shared_graphs, " graphs of two");
  if (most_shapes > 1) text += StrCat("; ", most_shapes, " runs in one session");
  if (cases_with_lengths > 0) text += StrCat("; ", cases_with_lengths, " cases with lengths at launch");
  if (!granted.empty()) text += StrCat("; granted and declined: ", Join(granted, ", ", std::identity()));
  auto never = NeverTried(*this);
  never.erase("type");
  if (!never.empty()) text += StrCat("; it refuses some of: ", Join(never | std::views::keys, ", ", std::identity()));
  return text;
}

std::string Coverage::ToJson() const {
  Json axes = Json::object();
  for (const auto& [letter, size] : longest) axes[std::string(1, letter)] = size;
  return ToText({{"cases", cases},
                 {"pairs", pairs},
                 {"longest", axes},
                 {"graphs_of_two", shared_graphs},
                 {"runs_in_one_session", most_shapes},
                 {"cases_with_lengths", cases_with_lengths},
                 {"granted", granted},
                 {"tried", tried},
                 {"refused", NeverTried(*this)}});
}

}  // namespace mortise::host
