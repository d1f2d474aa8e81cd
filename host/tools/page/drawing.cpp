#include "tools/page/drawing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tools/output/output.hpp"
#include "tools/page/graphviz.hpp"

namespace mortise::cli {
namespace {

// Lengths are in points, which the page takes for pixels.
constexpr double kPointsPerInch = 72;
constexpr double kColumnGap = 44;

struct Extent {
  double width;
  double height;
};

Extent ExtentOf(const Box& box) {
  return box.kind == Box::Kind::kExit || box.kind == Box::Kind::kEntry ? Extent{30, 18} : Extent{140, 34};
}

// The limits bound the time that a wide, tangled column takes.
constexpr const char* kDotDefaults = R"(graph [ranksep=0.2, nodesep=0.2, margin=12, nslimit=8, nslimit1=8, mclimit=0.5]
node [shape=box, fixedsize=true, label=""]
edge [dir=none]
)";

std::string DotSource(const Diagram& diagram) {
  std::vector<std::string> columns(diagram.column_count);
  for (size_t i = 0; i < diagram.boxes.size(); ++i) {
    const Box& box = diagram.boxes[i];
    const auto [width, height] = ExtentOf(box);
    std::string& text = columns[box.column];
    for (const size_t frame : box.frames) text += std::format("subgraph cluster{0} {{ id={0} ", frame);
    text +=
        std::format("{0} [id={0}, width={1:.4f}, height={2:.4f}] ", i, width / kPointsPerInch, height / kPointsPerInch);
    text += std::string(box.frames.size(), '}') + '\n';
  }
  for (const auto& [from, to] : diagram.arrows) {
    // The main line stays straight, and what skips over it bends.
    const bool is_next = to == from + 1 || diagram.boxes[to].kind == Box::Kind::kExit;
    columns[diagram.boxes[from].column] += std::format("{} -> {} [weight={}]\n", from, to, is_next ? 8 : 1);
  }
  std::string source;
  for (const std::string& text : columns) source += StrCat("digraph {\n", kDotDefaults, text, "}\n");
  return source;
}

// As in "12.5,8 3,4".
std::vector<double> Coordinates(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream numbers(text);
  return {std::istream_iterator<double>(numbers), {}};
}

// Copies one column's layout into the drawing, to the right of those that it has. Graphviz's y points up.
void AddColumn(const Diagram& diagram, const Json& layout, Json& drawing) {
  const std::vector<double> bounds = Coordinates(layout.at("bb"));
  const double used = drawing["width"];
  const double left = used > 0 ? used + kColumnGap : 0;
  const auto x = [&](double at) { return std::lround(left + at - bounds.at(0)); };
  const auto y = [&](double at) { return std::lround(bounds.at(3) - at); };
  drawing["width"] = x(bounds.at(2));
  drawing["height"] = std::max(drawing["height"].get<long>(), y(bounds.at(1)));

  std::map<size_t, size_t> boxes;  // By Graphviz's number.
  for (const Json& object : layout.value("objects", Json::array())) {
    const size_t id = std::stoul(object.at("id").get<std::string>());
    if (object.contains("pos")) {
      const std::vector<double> centre = Coordinates(object["pos"]);
      const auto [width, height] = ExtentOf(diagram.boxes.at(id));
      drawing["boxes"][id]["rect"] = {x(centre.at(0) - width / 2), y(centre.at(1) + height / 2), width, height};
      boxes[object.at("_gvid")] = id;
    } else {
      const std::vector<double> at = Coordinates(object.at("bb"));
      const Frame& frame = diagram.frames.at(id);
      drawing["frames"].push_back({{"label", frame.label},
                                   {"group", frame.group},
                                   {"rect", {x(at.at(0)), y(at.at(3)), x(at[2]) - x(at[0]), y(at[1]) - y(at[3])}}});
    }
  }
  for (const Json& edge : layout.value("edges", Json::array())) {
    const std::vector<double> points = Coordinates(edge.value("pos", ""));
    std::string path;
    for (size_t i = 0; i + 1 < points.size(); i += 2) {
      path += std::format("{}{},{}", i == 0 ? 'M' : i == 2 ? 'C' : ' ', x(points[i]), y(points[i + 1]));
    }
    drawing["arrows"].push_back(
        {{"from", boxes.at(edge.at("tail"))}, {"to", boxes.at(edge.at("head"))}, {"path", path}});
  }
}

Json DrawColumns(const Diagram& diagram) {
  constexpr std::array kKinds{"node", "input", "output", "exit", "entry"};
  Json drawing{
      {"width", 0}, {"height", 0}, {"boxes", Json::array()}, {"frames", Json::array()}, {"arrows", Json::array()}};
  for (const Box& box : diagram.boxes) {
    drawing["boxes"].push_back(
        {{"kind", kKinds[std::to_underlying(box.kind)]}, {"node", box.node}, {"label", box.label}, {"type", box.type}});
  }
  std::istringstream layouts(RunDot(DotSource(diagram)));
  try {
    for (size_t column = 0; column < diagram.column_count; ++column) {
      Json layout;
      layouts >> layout;
      AddColumn(diagram, layout, drawing);
    }
  } catch (const std::exception& error) {
    Fail("cannot read the layout that Graphviz made: ", error.what());
  }
  return drawing;
}

}  // namespace

Json Draw(const Diagram& diagram) {
  // Models are deep and narrow, and screens are wide. Short columns also keep Graphviz's time linear.
  constexpr double kWidthPerHeight = 1.4;
  constexpr size_t kShortestColumn = 10;
  constexpr size_t kLongestColumn = 200;
  const size_t boxes = diagram.boxes.size();
  const auto allowed = [&](double columns) {
    return std::clamp<size_t>(std::lround(columns), boxes / kLongestColumn + 1,
                              std::max<size_t>(boxes / kShortestColumn, 1));
  };
  const size_t guess = allowed(std::sqrt(boxes) / 2);
  const Json drawing = DrawColumns(BreakIntoColumns(diagram, guess));
  // Twice the columns are twice as wide, and half as high.
  const double shape = (drawing["width"].get<double>() + 1) / (drawing["height"].get<double>() + 1);
  const size_t better = allowed(guess * std::sqrt(kWidthPerHeight / shape));
  return better == guess ? drawing : DrawColumns(BreakIntoColumns(diagram, better));
}

}  // namespace mortise::cli
