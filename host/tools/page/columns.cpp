#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

#include "tools/page/diagram.hpp"

namespace mortise::cli {
namespace {

// In arrows.
constexpr int kCostOfCutFrame = 2;

// Of starting a column at each box.
std::vector<int> CostsOfCuts(const Diagram& diagram) {
  std::map<size_t, size_t> last_readers;
  for (const auto& [from, to] : diagram.arrows) last_readers[from] = to;
  std::map<size_t, std::pair<size_t, size_t>> frame_extents;
  for (size_t box = 0; box < diagram.boxes.size(); ++box) {
    for (const size_t frame : diagram.boxes[box].frames)
      frame_extents.try_emplace(frame, box, box).first->second.second = box;
  }
  std::vector<int> costs(diagram.boxes.size() + 1);
  const auto span = [&](size_t a, size_t b, int cost) {
    costs[std::min(a, b) + 1] += cost;
    costs[std::max(a, b) + 1] -= cost;
  };
  for (const auto& [from, to] : last_readers) span(from, to, 1);
  for (const auto& [first, last] : frame_extents | std::views::values) span(first, last, kCostOfCutFrame);
  std::partial_sum(costs.begin(), costs.end(), costs.begin());
  return costs;
}

void AssignColumns(Diagram& diagram, size_t column_count) {
  const std::vector<int> costs = CostsOfCuts(diagram);
  for (size_t begin = 0; diagram.column_count < column_count; ++diagram.column_count) {
    const size_t length = (diagram.boxes.size() - begin) / (column_count - diagram.column_count + 1);
    const size_t leeway = length / 4;
    const size_t ideal = begin + length;
    begin = std::ranges::min(std::views::iota(ideal - leeway, ideal + leeway + 1), {}, [&](size_t cut) {
      return std::pair(costs[cut], std::max(cut, ideal) - std::min(cut, ideal));
    });
    for (Box& box : diagram.boxes | std::views::drop(begin)) ++box.column;
  }
}

void ReplaceArrowsBetweenColumns(Diagram& diagram) {
  std::map<std::pair<size_t, size_t>, size_t> connectors;  // By the box that they carry, and their column.
  std::map<size_t, size_t> numbers;
  const auto connector = [&](Box::Kind kind, size_t source, size_t column) {
    const auto [entry, is_new] = connectors.try_emplace({source, column}, diagram.boxes.size());
    const size_t number = numbers.try_emplace(source, numbers.size() + 1).first->second;
    if (is_new) diagram.boxes.push_back({.kind = kind, .label = std::to_string(number), .column = column});
    return entry->second;
  };
  for (const auto& [from, to] : std::exchange(diagram.arrows, {})) {
    const size_t from_column = diagram.boxes[from].column;
    const size_t to_column = diagram.boxes[to].column;
    if (from_column == to_column) {
      diagram.arrows.emplace(from, to);
    } else {
      diagram.arrows.emplace(from, connector(Box::Kind::kExit, from, from_column));
      diagram.arrows.emplace(connector(Box::Kind::kEntry, from, to_column), to);
    }
  }
}

}  // namespace

Diagram BreakIntoColumns(Diagram diagram, size_t column_count) {
  AssignColumns(diagram, column_count);
  ReplaceArrowsBetweenColumns(diagram);
  return diagram;
}

}  // namespace mortise::cli
