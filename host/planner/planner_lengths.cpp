// One plan for every length of a decoder's steps.
#include <algorithm>

#include "planner/length_proof.hpp"
#include "planner/memory.hpp"
#include "planner/planner.hpp"

namespace mortise::host {
namespace {

// Unless the user states a capacity, a plan leaves room for its values to double, or to grow by this much. Without a
// state nobody has said that they will, and the memory of a device or a worker may be short.
constexpr int64_t kRoomForState = 64 << 20;
constexpr int64_t kRoomOtherwise = 4 << 20;

int64_t ChooseCapacity(const CompiledModel& compiled, const Liveness& liveness, size_t end, const Lengths& lengths,
                       int64_t now) {
  std::optional<int64_t> stated;
  int64_t kept_bytes = 0;
  int64_t passing_bytes = 1;
  for (const auto& [id, varying] : lengths.values) {
    const int64_t slope = varying.byte_size.slope;
    if (liveness.Owns(id) && liveness.IsLiveAt(id, end)) kept_bytes += slope;
    passing_bytes = std::max(passing_bytes, slope);
    for (const Linear& dim : varying.dims) {
      if (dim.slope == 0 || compiled.state_capacity == 0 || !compiled.state.contains(id)) continue;
      const int64_t limit = static_cast<int64_t>(std::min<size_t>(compiled.state_capacity, INT32_MAX));
      stated = std::min(stated.value_or(INT64_MAX), (limit - dim.offset) / dim.slope);
    }
  }
  const int64_t room = compiled.state.empty() ? kRoomOtherwise : kRoomForState;
  return std::min(lengths.high, stated.value_or(now + std::max(now, room / (kept_bytes + passing_bytes))));
}

// The run's values as they would be at another length. Those that grow have no data that planning may read.
std::vector<RunValue> SlotsAt(int64_t length, const Lengths& lengths, const std::vector<Guard>& guards,
                              std::span<const RunValue> slots) {
  std::vector<RunValue> others(slots.size());
  for (const Guard& guard : guards) {
    RunValue& value = others[guard.value] = slots[guard.value];
    const Varying* varying = lengths.Find(guard.value);
    if (varying == nullptr) continue;
    if (!varying->has_lengths()) {
      value.tensor = value.tensor.Clone();
      varying->WriteElements(length, value.tensor.data.get());
      continue;
    }
    varying->WriteDims(length, value.tensor.type.shape->data());
    value.tensor.byte_size = SIZE_MAX;
    for (Replica& replica : value.replicas) replica.byte_size = varying->ByteSizeAt(length);
  }
  return others;
}

// Operators check their operands only at concrete shapes. Those checks are linear, so what passes at both ends of the
// range passes in between.
void CheckAgainstProof(const ShapedSegment& segment, const Lengths& lengths, int64_t length) {
  for (size_t i = 0; i < segment.nodes.size(); ++i) {
    for (const auto& [id, type] : *segment.shaped[i]->types) {
      const Varying* varying = lengths.Find(id);
      if (varying != nullptr && varying->has_lengths() && !varying->Describes({type}, length))
        Throw(Code::kUnsupported, Describe(*segment.nodes[i]), " has ", ToString(type), " at length ", length);
    }
  }
}

void AddToLayout(const Node& node, const std::shared_ptr<ShapedNode>& shaped, const Lengths& lengths, Layout& layout) {
  const Varying* result = node.outputs.size() == 1 ? lengths.Find(node.outputs[0]) : nullptr;
  if (result != nullptr && !result->has_lengths()) return layout.AddComputed(node, shaped, *result);
  const auto has_lengths = [&](const auto& entry) {
    const Varying* varying = lengths.Find(entry.first);
    return varying != nullptr && varying->has_lengths();
  };
  const auto must_launch = [&](ValueId id) { return lengths.launched.contains(id) || lengths.Find(id) != nullptr; };
  const bool is_the_same_always = shaped->results ? std::ranges::none_of(node.outputs, must_launch)
                                                  : std::ranges::none_of(*shaped->types, has_lengths);
  if (is_the_same_always) return layout.AddNode(node, shaped);
  // Its tasks are not those that the node has for these very shapes.
  layout.AddNode(node, std::make_shared<ShapedNode>(ShapedNode{.types = shaped->types, .is_plannable = true}));
}

// Points the plan's parts at what changes in them.
void LinkLengths(Plan& plan) {
  const Lengths& lengths = *plan.lengths;
  for (Guard& guard : plan.guards) guard.varying = lengths.Find(guard.value);
  for (Operand& operand : plan.operands) {
    if (operand.value.flags >= MORTISE_VALUE_LENGTH(0))
      operand.varying = lengths.Find(static_cast<ValueId>(operand.value.id));
  }
  for (Export& exported : plan.exports) {
    const Varying* varying = lengths.Find(exported.value);
    exported.varying = varying != nullptr && varying->has_lengths() ? varying : nullptr;
    for (const Export::Copy& copy : exported.copies) {
      Binding& binding = plan.bindings[copy.binding];
      if (binding.kind == Binding::Kind::kComputed) Throw(Code::kUnsupported, "a size outlives the segment");
      if (binding.varying == nullptr && exported.varying != nullptr &&
          binding.size == varying->ByteSizeAt(lengths.high))
        binding.varying = varying;
    }
  }
}

}  // namespace

std::shared_ptr<const Plan> Planner::PlanForLengths(size_t begin, const Plan& exact, std::span<const RunValue> slots,
                                                    const RunControl& control) {
  if (exact.single_op || !exact.fetches.empty()) return nullptr;
  // An observer is loaded for one set of shapes, and a saved task is found by its shapes.
  if (!compiled_.probes.empty() || compiled_.recording == Recording::kOn) return nullptr;
  LengthGuesser& guesser = guessers_[begin];
  const std::optional<Lengths> guess = guesser.Guess(compiled_, exact.guards);
  if (!guess) return nullptr;
  try {
    return PlanAtCapacity(begin, exact.end, *guess, slots, control);
  } catch (const Error& error) {
    if (error.code() == Code::kStoreLost || error.code() == Code::kCancelled) throw;
    compiled_.stores->log().Debug("each length gets a plan of its own, since ", error.what());
    guesser.GiveUp();
    return nullptr;
  }
}

ShapedSegment Planner::ShapeSegment(size_t begin, size_t end, std::span<const RunValue> slots) {
  ShapedSegment segment;
  Propagation propagation(compiled_, slots);
  for (size_t position = begin; position < end; ++position) {
    if (Skips(position)) continue;
    const Node& node = *segment.nodes.emplace_back(&graph_.nodes[position]);
    const auto& shaped = segment.shaped.emplace_back(propagation.Visit(node, node_caches_[position]));
    if (!shaped->is_plannable && !shaped->results)
      Throw(Code::kUnsupported, "a shape of ", Describe(node), " depends on data at other lengths");
  }
  segment.guards = propagation.guards();
  return segment;
}

std::shared_ptr<const Plan> Planner::PlanAtCapacity(size_t begin, size_t end, const Lengths& guess,
                                                    std::span<const RunValue> slots, const RunControl& control) {
  const ShapedSegment now = ShapeSegment(begin, end, slots);
  auto lengths = std::make_shared<Lengths>(ProveLengths(compiled_, now, guess));
  lengths->high = ChooseCapacity(compiled_, liveness_, end, *lengths, guess.low);
  if (guess.high != 0) lengths->high = std::min(lengths->high, guess.high);
  if (lengths->high <= std::max(guess.low, lengths->low)) return nullptr;
  CheckAgainstProof(ShapeSegment(begin, end, SlotsAt(lengths->low, *lengths, now.guards, slots)), *lengths,
                    lengths->low);
  std::vector<RunValue> full = SlotsAt(lengths->high, *lengths, now.guards, slots);
  for (const auto& [id, position] : model_outputs_) full[id].wish = slots[id].wish;
  ShapedSegment segment = ShapeSegment(begin, end, full);
  CheckAgainstProof(segment, *lengths, lengths->high);

  auto plan = std::make_shared<Plan>(Plan{.end = end, .guards = std::move(segment.guards), .lengths = lengths});
  Layout layout(compiled_, layout_cache_, full, *plan);
  for (size_t i = 0; i < segment.nodes.size() && layout.refusals().empty(); ++i) {
    control.ThrowIfCancelled();
    AddToLayout(*segment.nodes[i], segment.shaped[i], *lengths, layout);
  }
  if (layout.refusals().empty()) AddExports(begin, *plan, full, layout);
  if (!layout.refusals().empty()) {
    const LateRefusal& late = layout.refusals()[0];
    Throw(Code::kUnsupported, "store '", late.refusal.store, "' says of ", late.node, ": ", late.refusal.reason);
  }
  Finish(layout, *plan);
  LinkLengths(*plan);
  compiled_.stores->log().Debug("one plan serves the lengths from ", lengths->low, " to ", lengths->high);
  return plan;
}

}  // namespace mortise::host
