#include "tools/dump/config.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "frontend/single_op/json_field.hpp"
#include "graph/ge_names.hpp"

namespace mortise::host {
namespace {

constexpr size_t kMostStepRanges = 100;

uint64_t ParseStep(std::string_view text) {
  uint64_t step = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), step);
  if (error != std::errc() || end != text.end())
    Reject("'", text, "' is no step; wanted steps and ranges such as 0|5|10-20");
  return step;
}

std::optional<size_t> FindChoice(const JsonField& dump, std::string_view key,
                                 std::initializer_list<std::string_view> choices) {
  const std::optional<JsonField> field = dump.Find(key);
  if (!field) return std::nullopt;
  const std::string text = field->String();
  const auto* chosen =
      std::ranges::find_if(choices, [&](std::string_view choice) { return EqualIgnoringCase(choice, text); });
  if (chosen == choices.end()) field->Reject("it is '", text, "'; wanted ", Join(choices, " or ", std::identity()));
  return chosen - choices.begin();
}

DumpConfig::Choice ReadChoice(const JsonField& item) {
  item.WarnOfOtherKeys({"model_name", "layer"});
  DumpConfig::Choice choice;
  if (const auto name = item.Find("model_name")) choice.model_name = name->String();
  if (const auto layers = item.Find("layer")) {
    for (const JsonField& layer : layers->is_list() ? layers->Items() : std::vector{*layers})
      choice.layers.insert(layer.String());
  }
  return choice;
}

}  // namespace

DumpSteps::DumpSteps(std::string_view text) {
  std::string bare(text);
  std::erase(bare, ' ');
  for (const auto part : std::views::split(bare, '|')) {
    const std::string_view item(part);
    const size_t dash = item.find('-');
    const uint64_t first = ParseStep(item.substr(0, dash));
    const uint64_t last = dash == std::string_view::npos ? first : ParseStep(item.substr(dash + 1));
    if (last < first) Reject("the range ", item, " ends before it starts");
    if (ranges_.size() == kMostStepRanges) Reject("it has more than ", kMostStepRanges, " steps and ranges");
    ranges_.emplace_back(first, last);
  }
}

bool DumpSteps::Contains(uint64_t step) const {
  return ranges_.empty() ||
         std::ranges::any_of(ranges_, [&](const auto& range) { return range.first <= step && step <= range.second; });
}

DumpConfig ParseDumpConfig(std::string_view json, const std::string& label, const Log& log) {
  const auto warn = [&](const std::string& message) { log.Warn(message); };
  const JsonField dump =
      WithContext([&] { return label; }, [&] { return JsonField::Parse(json, warn); }).Labelled(label)["dump"];
  dump.WarnOfOtherKeys(
      {"dump_path", "dump_list", "dump_mode", "dump_op_switch", "dump_step", "dump_data", "dump_level", "dump_debug"});
  DumpConfig config{dump["dump_path"].String()};
  if (config.path.empty() || config.path.native().contains('\0'))
    dump["dump_path"].Reject("wanted the name of a folder");
  if (const auto list = dump.Find("dump_list")) {
    for (const JsonField& item : list->Items()) config.list.push_back(ReadChoice(item));
  }
  const size_t mode = FindChoice(dump, "dump_mode", {"input", "output", "all"}).value_or(1);
  config.inputs = mode != 1;
  config.outputs = mode != 0;
  config.single_ops = FindChoice(dump, "dump_op_switch", {"off", "on"});
  if (config.single_ops == false && config.list.empty())
    dump["dump_op_switch"].Reject("it is off and dump_list is empty, so there is nothing to dump");
  if (const auto steps = dump.Find("dump_step")) {
    config.steps = steps->is_string() ? steps->String() : StrCat(steps->Unsigned());
    steps->Blame([&] { return DumpSteps(config.steps); });
  }
  FindChoice(dump, "dump_level", {"op", "kernel", "all"});
  if (FindChoice(dump, "dump_data", {"tensor", "stats"}) == 1) {
    dump["dump_data"].Reject("only tensors are dumped; `mortise dump` gives their statistics");
  }
  if (FindChoice(dump, "dump_debug", {"off", "on"}) == 1) {
    dump["dump_debug"].Reject("overflow is not dumped; --check-finite names the node where it starts");
  }
  return config;
}

}  // namespace mortise::host
