#include "elementwise/fused.hpp"

#include <algorithm>
#include <set>

#include "elementwise/program.hpp"
#include "lengths/elementwise.hpp"

namespace mortise::aicore {
namespace {

// It bounds the search from each node. A longer run becomes several groups.
constexpr size_t kMostMembers = 32;

class Elementwise final : public Operation {
 public:
  Elementwise(Node node, const Settings& settings) : program_(Expression(node), settings.threads) {}

  void Plan(const RunningParam& param) const override { program_.Plan(param); }
  void Run(const KernelContext& context) const override { program_.Run(context); }

 private:
  Program program_;
};

// Adds the nodes that only the members read.
void AddFeeders(const OfferedGraph& graph, const Accepts& joins, std::vector<Node>& members) {
  const auto is_member = [&](Node node) { return std::ranges::contains(members, node); };
  for (size_t next = 0; next < members.size(); ++next) {
    const Node member = members[next];
    for (size_t i = 0; i < member.input_count() && members.size() < kMostMembers; ++i) {
      const Value input = member.Input(i);
      const Node feeder = input && !input.is_visible() ? graph.Producer(input) : Node();
      if (!graph.IsFree(feeder) || is_member(feeder) || !joins(feeder)) continue;
      if (std::ranges::all_of(graph.Consumers(input), is_member)) members.push_back(feeder);
    }
  }
}

std::vector<Node> MatchElementwise(const OfferedGraph& graph, Node first, const Accepts& accepts) {
  const Accepts joins = [&](Node node) { return accepts(node) && IsElementwise(node); };
  if (!joins(first)) return {};
  std::vector<Node> members = GrowToOneResult(graph, first, joins);
  AddFeeders(graph, joins, members);
  return members;
}

Status CheckWhere(Node node) {
  if (node.Input(0).type() != DataType::kBool)
    return Refuse("the condition is ", node.Input(0).type(), "; wanted bool");
  for (const size_t input : {1, 2}) {
    if (const DataType type = node.Input(input).type(); type != DataType::kFloat32) {
      return Refuse("input ", input, " is ", type, "; only float32 is implemented");
    }
  }
  return Ok();
}

const Registration kFusedElementwiseRows([](Table& table) {
  for (const char* type : {"Max", "Mean", "Min", "Sum"}) {
    table.Add({.type = type, .since = 8, .make = MakeElementwise, .make_for_lengths = MakeElementwiseForLengths});
  }
  table.Add({.type = "PRelu", .since = 7, .make = MakeElementwise, .make_for_lengths = MakeElementwiseForLengths});
  table.Add({.type = "Where",
             .since = 9,
             .make = MakeElementwise,
             .check = CheckWhere,
             .checks_types = true,
             .make_for_lengths = MakeElementwiseForLengths});
  table.AddGroup({.type = "FusedElementwise",
                  .make = MakeElementwise,
                  .matcher = MatchElementwise,
                  .turn = Turn::kElementwise,
                  .make_for_lengths = MakeElementwiseForLengths});
});

}  // namespace

std::unique_ptr<Operation> MakeElementwise(Node node, const Settings& settings) {
  return std::make_unique<Elementwise>(node, settings);
}

std::vector<Node> GrowToOneResult(const OfferedGraph& graph, Node first, const Accepts& joins) {
  std::vector<Node> members;
  size_t closed = 0;  // So many members have one result.
  std::set<size_t> readers{graph.PositionOf(first)};
  while (!readers.empty() && members.size() < kMostMembers) {
    const Node node = graph.nodes()[readers.extract(readers.begin()).value()];
    if (node != first && (!graph.IsFree(node) || !joins(node))) break;
    members.push_back(node);
    if (readers.empty()) closed = members.size();
    const Value output = node.Output(0);
    if (!output || output.is_visible() || graph.Consumers(output).empty()) break;
    for (const Node reader : graph.Consumers(output)) readers.insert(graph.PositionOf(reader));
  }
  members.resize(closed);
  return members;
}

}  // namespace mortise::aicore
