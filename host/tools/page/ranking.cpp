#include "tools/page/ranking.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

namespace mortise::cli {
namespace {

// Some of the report's nodes.
struct Tally {
  std::vector<size_t> nodes;
  double share = 0;

  void Add(size_t position, const Json& node) {
    nodes.push_back(position);
    share += node["share"].get<double>();
  }
  Json ToJson() const { return {{"share", share}, {"nodes", nodes}}; }
};

struct Cause {
  std::string reason;  // That of its first node.
  Tally tally;
};

struct MissingOperator {
  Tally all;
  std::map<std::pair<bool, std::string>, Cause> causes;  // By whether the store lists it, and the reason's gist.
};

// A reason without its 'names', [shapes] and numbers, which differ from node to node where the cause does not.
std::string Gist(std::string_view reason) {
  std::string gist;
  for (size_t i = 0; i < reason.size(); ++i) {
    const bool starts_word = i == 0 || reason[i - 1] == ' ';
    size_t last = std::string_view::npos;
    if (reason[i] == '[') last = reason.find(']', i);
    if (starts_word && reason[i] == '\'') last = reason.find('\'', i + 1);
    if (starts_word && std::isdigit(static_cast<unsigned char>(reason[i])) != 0) {
      last = std::min(reason.find_first_not_of("0123456789", i), reason.size()) - 1;
    }
    gist += last == std::string_view::npos ? reason[i] : '_';
    if (last != std::string_view::npos) i = last;
  }
  return gist;
}

Json LargestFirst(Json tallies) {
  std::ranges::stable_sort(tallies.get_ref<Json::array_t&>(), std::greater(), [](const Json& tally) {
    return std::pair(tally["share"].get<double>(), tally["nodes"].size());
  });
  return tallies;
}

Json RankingOf(const std::map<std::pair<std::string, std::string>, MissingOperator>& missing) {
  Json ranking = Json::array();
  for (const auto& [name, entry] : missing) {
    Json causes = Json::array();
    for (const auto& [key, cause] : entry.causes) {
      causes.push_back({{"listed", key.first}, {"reason", cause.reason.empty() ? Json() : Json(cause.reason)}});
      causes.back().update(cause.tally.ToJson());
    }
    ranking.push_back({{"op", name.first}, {"domain", name.second}});
    ranking.back().update(entry.all.ToJson());
    ranking.back()["causes"] = LargestFirst(std::move(causes));
  }
  return LargestFirst(std::move(ranking));
}

void Rank(const Json& nodes, Json& store) {
  const Json name = store["name"];
  Tally taken;
  Tally not_asked;
  std::map<std::pair<std::string, std::string>, MissingOperator> missing;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Json& node = nodes[i];
    if (node["store"] == name) taken.Add(i, node);
    // What --require lets pass is nothing that a store needs.
    if (node["store"] == name || node["kind"] != "work") continue;
    const bool is_listed = std::ranges::contains(node["listed_by"], name);
    const Json::array_t& refusals = node["refusals"].get_ref<const Json::array_t&>();
    const auto refusal = std::ranges::find_if(refusals, [&](const Json& other) { return other["store"] == name; });
    if (is_listed && refusal == refusals.end()) {
      not_asked.Add(i, node);
      continue;
    }
    MissingOperator& entry = missing[{node["op"], node["domain"]}];
    entry.all.Add(i, node);
    const std::string reason = refusal != refusals.end() ? refusal->at("reason") : "";
    entry.causes.try_emplace({is_listed, Gist(reason)}, reason).first->second.tally.Add(i, node);
  }
  store["taken"] = taken.ToJson();
  store["missing"] = RankingOf(missing);
  store["not_asked"] = not_asked.ToJson();
}

// The directory that ships is searched last.
std::set<std::string> ShippedStores(const Json& plugins) {
  std::set<std::string> names;
  for (const Json& plugin : plugins["plugins"]) {
    const std::filesystem::path path = plugin["path"].get<std::string>();
    if (path.parent_path() != plugins["directories"].back().get<std::string>()) continue;
    for (const Json& store : plugin["stores"]) names.insert(store["name"]);
  }
  return names;
}

}  // namespace

void AddRankings(Json& report) {
  const bool is_timed = report.contains("profile");
  report["measure"] = is_timed ? "time" : "flops";
  Json& nodes = report["nodes"];
  const auto work = [&](const Json& node) { return node[is_timed ? "time_us" : "flops"].get<double>(); };
  double total = 0;
  for (const Json& node : nodes) total += work(node);
  for (Json& node : nodes) node["share"] = total > 0 ? work(node) / total : 0;
  for (Json& store : report["stores"]) Rank(nodes, store);
}

void AddFocus(Json& report, const std::vector<std::string>& preferred, const Json& plugins) {
  const std::set<std::string> shipped = ShippedStores(plugins);
  const Json::array_t& stores = report["stores"].get_ref<const Json::array_t&>();
  const auto focus = std::ranges::min_element(stores, {}, [&](const Json& store) {
    const std::string name = store["name"];
    return std::tuple(std::ranges::find(preferred, name), shipped.contains(name), store["reference"].get<bool>(),
                      -store["taken"]["share"].get<double>());
  });
  report["focus"] = focus != stores.end() ? Json(focus->at("name")) : Json();
}

}  // namespace mortise::cli
