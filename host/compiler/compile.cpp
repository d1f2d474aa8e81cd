#include "compiler/compile.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "compiler/place.hpp"
#include "compiler/simplify.hpp"
#include "registry/abi_node.hpp"

namespace mortise::host {
namespace {

constexpr size_t kLargestKeptConstant = 4096;

void Drop(Value& value) {
  std::optional<Tensor>& constant = value.constant;
  if (constant && constant->byte_size > kLargestKeptConstant && constant->data_type() != DataType::kInt64)
    constant->data = {};
}

// Frees each weight as soon as its last reader has packed it, so that a model is never in memory twice.
class Readers {
 public:
  Readers(Model& model, bool keeps_all) : model_(model), counts_(model.values.size(), keeps_all ? 1 : 0) {
    const auto count_outputs = [&](const Graph& graph) {
      for (const ValueId id : graph.outputs) ++counts_[id];
    };
    count_outputs(model.graph);
    ForEachNode(model.graph, [&](const Node& node) {
      std::ranges::for_each(node.subgraphs, count_outputs);
      for (const ValueId id : node.inputs) {
        if (id != kAbsent) ++counts_[id];
      }
    });
    DropConstants(model, [&](ValueId id) { return counts_[id] > 0; });
  }

  void Release(const Node& node, size_t input) {
    if (input >= node.inputs.size() || node.inputs[input] == kAbsent || !released_[&node].insert(input).second) return;
    if (--counts_[node.inputs[input]] == 0) Drop(model_[node.inputs[input]]);
  }
  bool HasReleasedAny(const Node& node) const { return released_.contains(&node); }

 private:
  Model& model_;
  std::vector<size_t> counts_;
  std::map<const Node*, std::set<size_t>> released_;
};

// A refusal of the whole batch does not say which nodes it is about, so each that still has its weights is tried alone.
LateRefusals FindRefusedNodes(StoreSession& store, const std::vector<Node*>& nodes,
                              const std::vector<const MortiseNode*>& list, const Readers& readers,
                              const Error& refusal) {
  LateRefusals refusals;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (readers.HasReleasedAny(*nodes[i])) continue;
    ConstantTable scratch;
    const auto compiled = TryOnStore(
        *nodes[i], store, [&] { store.CompileOp({&list[i], 1}, scratch, [](size_t /*node*/, size_t /*input*/) {}); });
    if (!compiled) refusals.push_back(compiled.error());
  }
  if (refusals.empty()) refusals.emplace_back(*nodes.back(), store, refusal.what());
  return refusals;
}

LateRefusals CompileOps(CompiledModel& result, StoreId id, Readers& readers) {
  StoreSession& store = (*result.stores)[id];
  std::vector<Node*> nodes;
  std::deque<AbiNode> abi_nodes;
  std::vector<const MortiseNode*> list;
  ForEachNode(result.model.graph, [&](Node& node) {
    if (node.store != id || node.compiled) return;
    nodes.push_back(&node);
    list.push_back(abi_nodes.emplace_back(result.model, node).get());
  });
  if (nodes.empty()) return {};
  try {
    const auto release = [&](size_t node, size_t input) { readers.Release(*nodes[node], input); };
    const std::shared_ptr<ConstantTable>& constants = result.work[id].constants;
    std::vector<Written> written = store.CompileOp(list, *constants, release);
    for (size_t i = 0; i < nodes.size(); ++i)
      nodes[i]->compiled = std::make_shared<CompiledNode>(std::move(written[i]), constants);
    return {};
  } catch (const Error& error) {
    if (error.code() == Code::kUnsupported) return FindRefusedNodes(store, nodes, list, readers, error);
    ThrowFromStore("", store.name(), error.code(), error.what());
  }
}

}  // namespace

OrRefusals<std::unique_ptr<CompiledModel>> CompileModel(Model source, std::shared_ptr<const StoreSet> stores,
                                                        const CompileOptions& options, const Denials& denials,
                                                        Recording recording) {
  auto result = std::make_unique<CompiledModel>(std::move(source), std::move(stores));
  result->recording = recording;
  Model& model = result->model;
  const Compilation compilation{model, *result->stores, options, denials};
  result->probes.AddForUsersNodes(model, options.observers, result->stores->log());
  {
    const Phase phase(options.tracer, "compile", "infer and fold");
    Simplify(compilation, model.graph);
  }
  {
    const Phase phase(options.tracer, "compile", "rewrite, fuse and place");
    PlaceAndFold(compilation);
    CheckPlacement(compilation);
    TakeSequencesToHost(compilation, model.graph);
  }
  const Phase phase(options.tracer, "compile", "CompileOp");
  result->probes.Attach(model, result->stores->log());
  for (const StoreWork& work : result->work) work.constants->is_to_be_saved = recording == Recording::kOn;
  if (LateRefusals refusals = CompileNewNodes(*result); !refusals.empty()) return std::unexpected(std::move(refusals));
  return result;
}

LateRefusals CompileNewNodes(CompiledModel& compiled) {
  Readers readers(compiled.model, /*keeps_all=*/!compiled.probes.empty());
  LateRefusals refusals;
  for (StoreId id = 0; id < compiled.stores->size(); ++id) refusals.append_range(CompileOps(compiled, id, readers));
  return refusals;
}

void DropConstants(Model& model, const std::function<bool(ValueId)>& is_needed) {
  for (ValueId id = 0; id < std::ssize(model.values); ++id) {
    if (!is_needed(id)) Drop(model[id]);
  }
}

}  // namespace mortise::host
