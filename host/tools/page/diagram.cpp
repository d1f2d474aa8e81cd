#include "tools/page/diagram.hpp"

#include <map>
#include <nlohmann/json.hpp>

namespace mortise::cli {
namespace {

std::string ShownType(const Json& operand) { return operand.is_null() ? "" : operand["type"]; }

class DiagramBuilder {
 public:
  explicit DiagramBuilder(const Json& report) : report_(report), nodes_(report["nodes"]) {
    for (size_t i = 0; i < nodes_.size(); ++i) {
      if (nodes_[i]["kind"] == "folded" || nodes_[i]["kind"] == "shape") continue;
      const Json& inside = nodes_[i]["inside"];
      (inside.is_null() ? top_level_ : bodies_[{inside["node"], inside["body"]}]).push_back(i);
    }
  }

  Diagram Build() && {
    for (const Json& output : report_["outputs"]) outputs_.emplace(output["id"], &output);
    AddGraph(report_["inputs"], top_level_, {});
    // Unread inputs, and outputs that no box makes.
    for (const Json& input : report_["inputs"]) AddInputIfNew(input);
    while (!outputs_.empty()) AddOutputIfAny(*outputs_.begin()->second);
    for (const auto& [value, reader] : reads_) {
      const auto maker = makers_.find(value);
      if (maker != makers_.end()) diagram_.arrows.emplace(maker->second, reader);
    }
    return std::move(diagram_);
  }

 private:
  using Frames = std::vector<size_t>;

  void AddGraph(const Json& inputs, const std::vector<size_t>& nodes, const Frames& frames) {
    for (const Json& input : inputs) {
      waiting_inputs_[input["id"]] = {Box::Kind::kInput, {}, input["name"], ShownType(input), frames};
    }
    for (const size_t position : nodes) AddNode(position, frames);
  }

  // Bodies come before their node, since its results are theirs.
  void AddNode(size_t position, Frames frames) {
    const Json& node = nodes_[position];
    Json::array_t reads = node["inputs"];
    for (size_t i = 0; i < node["bodies"].size(); ++i) {
      const Json& body = node["bodies"][i];
      Frames inner = frames;
      inner.push_back(diagram_.frames.size());
      diagram_.frames.push_back({StrCat(node["op"].get<std::string>(), ": ", body["name"].get<std::string>())});
      AddGraph(body["inputs"], bodies_[{position, i}], inner);
      reads.append_range(body["outputs"]);
    }
    std::erase(reads, nullptr);
    for (const Json& input : reads) AddInputIfNew(input);

    if (!node["group_id"].is_null()) frames.push_back(FrameOfGroup(node["group_id"], frames));
    const std::string type = node["outputs"].empty() ? "" : ShownType(node["outputs"][0]);
    const size_t box = Add({Box::Kind::kNode, position, node["op"], type, std::move(frames)});
    for (const Json& input : reads) reads_.emplace_back(input["id"], box);
    for (const Json& output : node["outputs"]) {
      if (output.is_null()) continue;
      makers_[output["id"]] = box;
      AddOutputIfAny(output);
    }
  }

  size_t FrameOfGroup(size_t group, const Frames& outer) {
    const auto [entry, is_new] = group_frames_.try_emplace({group, outer}, diagram_.frames.size());
    if (is_new) diagram_.frames.push_back({report_["groups"][group]["type"], group});
    return entry->second;
  }

  // Inputs and outputs sit next to their first use, and so in its column.
  void AddInputIfNew(const Json& value) {
    if (auto input = waiting_inputs_.extract(value["id"])) makers_[input.key()] = Add(std::move(input.mapped()));
  }
  void AddOutputIfAny(const Json& value) {
    if (outputs_.erase(value["id"]) == 0) return;
    reads_.emplace_back(value["id"], Add({Box::Kind::kOutput, {}, value["name"], ShownType(value)}));
  }

  size_t Add(Box box) {
    diagram_.boxes.push_back(std::move(box));
    return diagram_.boxes.size() - 1;
  }

  const Json& report_;
  const Json& nodes_;
  std::vector<size_t> top_level_;
  std::map<std::pair<size_t, size_t>, std::vector<size_t>> bodies_;
  std::map<std::pair<size_t, Frames>, size_t> group_frames_;
  // By value.
  std::map<int, Box> waiting_inputs_;
  std::map<int, const Json*> outputs_;
  std::map<int, size_t> makers_;
  std::vector<std::pair<int, size_t>> reads_;
  Diagram diagram_;
};

}  // namespace

Diagram MakeDiagram(const Json& report) { return DiagramBuilder(report).Build(); }

}  // namespace mortise::cli
