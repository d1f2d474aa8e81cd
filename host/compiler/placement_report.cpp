#include <algorithm>

#include "compiler/place.hpp"
#include "graph/narrow.hpp"
#include "ops/domains.hpp"
#include "ops/operators.hpp"

namespace mortise::host {
namespace {

constexpr const char* kAdviceForAscend =
    "\nIf you have a store for it, give --plugin-dir. To write one: mortise new-plugin NAME --dir D --from FILE.json";

// Nodes by operator, in order of first appearance.
class Report {
 public:
  void Add(const Node& node) {
    const Operator& op = *node.op;
    const std::string title =
        StrCat(op.type, " (domain ", op.domain.empty() ? "ai.onnx" : op.domain, ", version ", op.version, ")");
    auto row = std::ranges::find(rows_, title, &Row::title);
    if (row == rows_.end()) row = rows_.insert(row, {title, node.name});
    ++row->count;
    ++total_;
    for (const Refusal& refusal : node.refusals) {
      const bool has_room = std::ranges::count(row->refusals, refusal.store, &Refusal::store) < kReasonsPerStore;
      if (has_room && !std::ranges::contains(row->refusals, refusal)) row->refusals.push_back(refusal);
    }
  }

  void ThrowIfAny(const std::string& who, const std::vector<Refusal>& absent_stores, const char* advice = "") const {
    if (rows_.empty()) return;
    std::string text = StrCat(who, " ", Count(total_), " of the model (", Join(rows_, ", ", TypeOf), ")");
    for (const Row& row : rows_) {
      text += StrCat("\n  ", row.title, ": ", Count(row.count), row.count > 1 ? ", first '" : ", '", row.first, "'");
      for (const auto* refusals : {&row.refusals, &absent_stores}) {
        for (const Refusal& refusal : *refusals) text += StrCat("\n    ", refusal.store, ": ", refusal.reason);
      }
    }
    Throw(Code::kUnsupported, text, advice);
  }

 private:
  // Reasons that name values differ for every node. `explain` has them all.
  static constexpr int kReasonsPerStore = 3;

  struct Row {
    std::string title;
    std::string first;
    size_t count = 0;
    std::vector<Refusal> refusals;
  };

  static std::string Count(size_t nodes) { return StrCat(nodes, nodes == 1 ? " node" : " nodes"); }
  static std::string TypeOf(const Row& row) { return row.title.substr(0, row.title.rfind(" (domain ")); }

  std::vector<Row> rows_;
  size_t total_ = 0;
};

}  // namespace

bool IsRealWork(const Model& model, const Node& node) {
  return !node.is_view() && !IsShapeArithmetic(model, node) && !IsWidthConversion(model, node);
}

bool MissesRequiredStore(const Compilation& compilation, const Node& node) {
  const std::vector<std::string>& required = compilation.options.require;
  return !required.empty() && node.store != kHostStore && IsRealWork(compilation.model, node) &&
         !std::ranges::contains(required, compilation.stores[node.store].name());
}

void CheckPlacement(const Compilation& compilation) {
  const Model& model = compilation.model;
  const std::vector<std::string>& required = compilation.options.require;
  Report unsupported;
  Report elsewhere;
  const char* advice = "";
  ForEachNode(model.graph, [&](const Node& node) {
    if (node.store == kUnplaced) {
      // What follows an unknown operator has no types, and may well be supported once it has.
      const bool is_undecided =
          !HasKnownInputs(model, node) && (compilation.stores.AnyLists(*node.op) || HasFunctionBody(*node.op));
      if (!is_undecided) unsupported.Add(node);
      if (node.op->domain == kAscendDomain) advice = kAdviceForAscend;
      return;
    }
    if (!MissesRequiredStore(compilation, node)) return;
    if (!node.is_group()) elsewhere.Add(node);
    for (const Node& member : node.members) {
      if (!member.is_view()) elsewhere.Add(member);
    }
  });
  unsupported.ThrowIfAny("no store supports", compilation.stores.absent(), advice);
  elsewhere.ThrowIfAny(StrCat(Join(required, " or ", std::identity()), " is required, but does not take"),
                       compilation.stores.absent());
}

}  // namespace mortise::host
