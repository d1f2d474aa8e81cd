#include "planner/propagate.hpp"

#include <algorithm>
#include <atomic>

#include "compiler/infer.hpp"
#include "mortise/bytes.hpp"
#include "registry/abi_node.hpp"
#include "registry/single_op.hpp"

namespace mortise::host {
namespace {

// Values up to this size are computed and compared while planning. Larger ones are data, whatever they came from.
constexpr size_t kLargestPlannedValue = 16 << 10;

bool AllOutputs(const Node& node, const TypeMap& types, bool (*holds)(const ValueType&)) {
  return std::ranges::all_of(node.outputs, [&](ValueId id) { return id == kAbsent || holds(types.at(id)); });
}

bool IsPlannable(const ValueType& type) { return type.is_plannable(); }
bool HasNoElements(const ValueType& type) { return type.is_plannable() && ElementCount(*type.shape) == 0; }
bool MayBeSmall(const ValueType& type) { return ToAbi(type).byte_size <= kLargestPlannedValue; }

std::vector<Tensor> EmptyOutputs(const Node& node, const TypeMap& types) {
  std::vector<Tensor> outputs(node.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (node.outputs[i] != kAbsent) outputs[i] = Tensor::FromBytes(types.at(node.outputs[i]), {});
  }
  return outputs;
}

}  // namespace

const std::shared_ptr<ShapedNode>& Propagation::Visit(const Node& node, NodeCache& cache) {
  if (!cache.last || !HasSameSources(cache)) Reshape(node, cache);
  const ShapedNode& shaped = *cache.last;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const ValueId id = node.outputs[i];
    if (id != kAbsent)
      known_[id] = {&shaped.types->at(id), shaped.results ? &(*shaped.results)[i] : nullptr, std::nullopt,
                    shaped.serial};
  }
  return cache.last;
}

bool Propagation::HasSameSources(const NodeCache& cache) const {
  return std::ranges::all_of(cache.sources, [&](const NodeCache::Source& source) {
    const auto known = known_.find(source.first);
    return source.second != 0 && known != known_.end() && known->second.serial == source.second;
  });
}

void Propagation::Reshape(const Node& node, NodeCache& cache) {
  if (cache.deciding.empty() && !node.reads_only_shapes() && IsShapeArithmetic(compiled_.model, node)) {
    node.ForEachRead([&](ValueId id) { cache.deciding.insert(id); });
  }
  cache.last = nullptr;
  cache.sources.clear();
  node.ForEachRead([&](ValueId id) {
    if (!compiled_.model[id].constant) cache.sources.emplace_back(id, Lookup(id).serial);
  });
  while (!cache.last) {
    std::string signature = Signature(cache);
    const size_t hash = std::hash<std::string>()(signature);
    cache.last = cache.shaped.Find([&](const ShapedNode& seen) { return seen.signature == signature; }, hash);
    if (cache.last) break;
    cache.last = Infer(node, cache);
    if (!cache.last) continue;
    cache.last->signature = std::move(signature);
    cache.shaped.Add(cache.last, hash);
  }
}

Propagation::Known Propagation::Lookup(ValueId id) {
  const auto [entry, is_new] = known_.try_emplace(id);
  if (!is_new) return entry->second;
  if (const std::optional<Tensor>& constant = compiled_.model[id].constant) {
    return entry->second = {&constant->type, &*constant};
  }
  guards_.emplace_back(id, slots_[id]);
  return entry->second = {&slots_[id].tensor.type, &slots_[id].tensor, guards_.size() - 1};
}

const Tensor* Propagation::DataOf(ValueId id) {
  const Known known = Lookup(id);
  if (!known.guard) return known.data;
  if (!slots_[id].is_on_host() && MayBeSmall(*known.type)) out_of_reach_.push_back(id);
  if (!known.data->data || known.data->byte_size > kLargestPlannedValue) return nullptr;
  guards_[*known.guard].bytes = known.data->bytes();
  return known.data;
}

std::string Propagation::Signature(const NodeCache& cache) {
  ByteWriter signature;
  for (const auto& [id, serial] : cache.sources) {
    const ValueType& type = *Lookup(id).type;
    signature.Put(type.kind);
    if (type.shape) signature.PutBytes(AsBytes<const int64_t>(*type.shape));
    const Tensor* data = cache.deciding.contains(id) ? DataOf(id) : nullptr;
    signature.Put(data != nullptr);
    if (data != nullptr) signature.PutBytes(data->bytes());
  }
  return signature.bytes();
}

std::shared_ptr<ShapedNode> Propagation::Infer(const Node& node, NodeCache& cache) {
  TypeMap types;
  node.ForEachRead([&](ValueId id) { types[id] = *Lookup(id).type; });
  // The rule is shown only the values that are part of the signature, so that its result can be cached under that
  // signature.
  std::vector<ValueId> withheld;
  InferNode(compiled_.model, *compiled_.stores, node, types, [&](ValueId id) -> const Tensor* {
    if (cache.deciding.contains(id)) return DataOf(id);
    if (std::ranges::contains(node.inputs, id)) withheld.push_back(id);
    return nullptr;
  });
  static std::atomic<uint64_t> last_serial;
  auto shaped = std::make_shared<ShapedNode>(++last_serial);
  shaped->is_plannable = AllOutputs(node, types, IsPlannable);
  // A group's outputs may have their shapes, by broadcasting say, while a Reshape inside it still needs its data.
  const auto is_shaped = [&](const Node& member) { return AllOutputs(member, types, IsPlannable); };
  if (!withheld.empty() && (!shaped->is_plannable || !std::ranges::all_of(node.members, is_shaped))) {
    cache.deciding.insert(withheld.begin(), withheld.end());
    return nullptr;
  }

  if (AllOutputs(node, types, HasNoElements)) {
    shaped->results = EmptyOutputs(node, types);
  } else if (IsShapeArithmetic(compiled_.model, node) && AllOutputs(node, types, MayBeSmall)) {
    shaped->results = Evaluate(node, types);
  }
  for (size_t i = 0; shaped->results && i < node.outputs.size(); ++i) {
    if (node.outputs[i] != kAbsent) types[node.outputs[i]] = (*shaped->results)[i].type;
  }
  shaped->types = std::make_shared<const TypeMap>(std::move(types));
  return shaped;
}

std::optional<std::vector<Tensor>> Propagation::Evaluate(const Node& node, const TypeMap& types) {
  StoreSession& store = (*compiled_.stores)[node.store];
  // A compiled file may place a node on a store that does not list it.
  const OpEntry* entry = store.store().Find(*node.op);
  if (entry == nullptr || !entry->foldable) return std::nullopt;
  const Tensor shape_only{node.reads_only_shapes() ? types.at(node.inputs[0]) : ValueType()};
  std::vector<const Tensor*> inputs;
  for (const ValueId id : node.inputs) {
    inputs.push_back(id == kAbsent ? nullptr : node.reads_only_shapes() ? &shape_only : DataOf(id));
    if (id != kAbsent && !node.reads_only_shapes() && (inputs.back() == nullptr || !inputs.back()->data)) {
      return std::nullopt;
    }
  }
  const auto run = [&] {
    return SingleOp(store, compiled_.model, node, types).Run(inputs, compiled_.stores->pool(), kLargestPlannedValue);
  };
  // If the store refuses, it can still launch the node like any other.
  return TryOnStore(node, store, run).value_or(std::nullopt);
}

}  // namespace mortise::host
