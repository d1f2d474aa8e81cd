#include "planner/memory.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <memory_resource>
#include <set>

#include "base/error.hpp"
#include "base/memory.hpp"

namespace mortise::host {
namespace {

// Best fit among the gaps, and otherwise at the top. What was freed last is thus often used next, while it is in cache.
class OffsetAllocator {
 public:
  size_t size() const { return size_; }

  size_t Allocate(size_t size) {
    const auto best = by_size_.lower_bound({size, 0});
    if (best == by_size_.end()) {
      const size_t offset = top_;
      if (__builtin_add_overflow(top_, size, &top_)) Throw(Code::kOutOfMemory, "the tensors need over 2^64 bytes");
      size_ = std::max(size_, top_);
      return offset;
    }
    const auto [available, offset] = *best;
    RemoveGap(gaps_.find(offset));
    if (available > size) AddGap(offset + size, available - size);
    return offset;
  }

  void Free(size_t offset, size_t size) {
    if (const auto after = gaps_.find(offset + size); after != gaps_.end()) {
      size += after->second;
      RemoveGap(after);
    }
    const auto next = gaps_.lower_bound(offset);
    if (const auto before = next == gaps_.begin() ? gaps_.end() : std::prev(next);
        before != gaps_.end() && before->first + before->second == offset) {
      offset = before->first;
      size += before->second;
      RemoveGap(before);
    }
    if (offset + size == top_) {
      top_ = offset;
    } else {
      AddGap(offset, size);
    }
  }

 private:
  using Gaps = std::pmr::map<size_t, size_t>;

  void AddGap(size_t offset, size_t size) {
    gaps_.emplace(offset, size);
    by_size_.emplace(size, offset);
  }
  void RemoveGap(Gaps::iterator gap) {
    by_size_.erase({gap->second, gap->first});
    gaps_.erase(gap);
  }

  std::pmr::monotonic_buffer_resource scratch_;
  Gaps gaps_{&scratch_};                                         // Sizes by offset.
  std::pmr::set<std::pair<size_t, size_t>> by_size_{&scratch_};  // The same as sizes and offsets.
  size_t top_ = 0;
  size_t size_ = 0;
};

class MemoryPlanner {
 public:
  MemoryPlanner(const StoreSet& stores, const Schedule& schedule, Plan& plan)
      : schedule_(schedule), plan_(plan), places_(schedule.blocks.size()) {
    // A whole is made after its parts. A part that has been exported since has a buffer of its own.
    for (auto id = static_cast<BlockId>(places_.size()); id-- > 0;) {
      const Block& block = schedule.blocks[id];
      const bool is_part = block.inside != kNoBlock && block.source == Operand::Source::kArena &&
                           schedule.blocks[block.inside].source != Operand::Source::kFixed;
      places_[id].whole = is_part ? places_[block.inside].whole : id;
      if (is_part) places_[id].offset_in_whole = places_[block.inside].offset_in_whole + block.inside_offset;
      places_[places_[id].whole].lifespan.Add(block.lifespan);
    }
    // One alignment for a whole arena keeps every gap usable.
    for (size_t id = 0; id < places_.size(); ++id) {
      const Block& block = schedule.blocks[id];
      if (block.source != Operand::Source::kArena) continue;
      auto arena = std::ranges::find(plan.arenas, block.space, &Arena::space);
      if (arena == plan.arenas.end()) arena = plan.arenas.insert(arena, {block.space, 0, kAlignment});
      const bool is_host = block.space == Space();
      const size_t of_space = is_host ? 0 : stores[block.space.store].store().memory_space(block.space.id).alignment;
      arena->alignment = std::max({arena->alignment, block.alignment, of_space});
      places_[id].arena = static_cast<int32_t>(arena - plan.arenas.begin());
    }
    allocators_.resize(plan.arenas.size());
  }

  void Run() {
    plan_.steps.reserve(schedule_.steps.size());
    plan_.operands.reserve(std::ranges::fold_left(
        schedule_.steps, size_t{0}, [](size_t sum, const ScheduledStep& step) { return sum + step.uses.size(); }));
    for (size_t index = 0; index < schedule_.steps.size(); ++index) {
      const auto& [step, uses] = schedule_.steps[index];
      plan_.steps.emplace_back(step).first_operand = plan_.operands.size();
      for (const Use& use : uses) {
        if (const BlockId id = WholeOf(use); IsInArena(id) && !places_[id].is_placed) Allocate(id, index);
        plan_.operands.push_back(Resolve(use));
      }
      for (const Use& use : uses) {
        if (const BlockId id = WholeOf(use); IsInArena(id) && places_[id].lifespan.last_step == index)
          Free(places_[id]);
      }
    }
    for (size_t i = 0; i < allocators_.size(); ++i) plan_.arenas[i].size = allocators_[i].size();
  }

 private:
  struct Place {
    BlockId whole = kNoBlock;  // The block itself, unless it lies inside another. Only wholes have the last five.
    size_t offset_in_whole = 0;
    int32_t arena = 0;
    Lifespan lifespan;  // With those of its parts.
    bool is_placed = false;
    size_t offset = 0;
    size_t reserved = 0;  // 0 once it has been freed or handed on.
  };

  BlockId WholeOf(const Use& use) const { return use.block != kNoBlock ? places_[use.block].whole : kNoBlock; }
  bool IsInArena(BlockId id) const { return id != kNoBlock && schedule_.blocks[id].source == Operand::Source::kArena; }

  bool CanOverwrite(BlockId input, const Place& output, size_t step) const {
    return IsInArena(input) && places_[input].lifespan.MayBeOverwrittenIn(step) &&
           places_[input].arena == output.arena && places_[input].reserved >= output.reserved;
  }

  void Allocate(BlockId id, size_t step) {
    const Block& block = schedule_.blocks[id];
    Place& place = places_[id];
    place.is_placed = true;
    place.reserved = AlignUp(std::max<size_t>(block.size, 1), plan_.arenas[place.arena].alignment);
    // A task that appends leaves a buffer's unused part as it was. Only a caller who shares one may see that.
    if (!block.only_appends && CanOverwrite(block.may_overwrite, place, step)) {
      place.offset = places_[block.may_overwrite].offset;
      place.reserved = std::exchange(places_[block.may_overwrite].reserved, 0);
    } else {
      place.offset = allocators_[place.arena].Allocate(place.reserved);
    }
  }

  void Free(Place& place) {
    if (place.reserved > 0) allocators_[place.arena].Free(place.offset, std::exchange(place.reserved, 0));
  }

  Operand Resolve(const Use& use) const {
    Operand operand{use.value};
    if (use.block == kNoBlock) return operand;
    const Block& block = schedule_.blocks[WholeOf(use)];
    const Place& place = places_[WholeOf(use)];
    operand.source = block.source;
    operand.index = block.source == Operand::Source::kBound ? static_cast<int32_t>(*block.binding) : place.arena;
    operand.value.handle = block.fixed.get();
    operand.value.offset = place.offset + places_[use.block].offset_in_whole;
    return operand;
  }

  const Schedule& schedule_;
  Plan& plan_;
  std::vector<Place> places_;
  std::deque<OffsetAllocator> allocators_;
};

// The shapes lie wherever their nodes' types were allocated, and a small task spends much of its time waiting for them.
// So they are copied side by side, and neighbours that have the same one share it.
void GatherDims(Plan& plan) {
  const auto dims_of = [](const Operand& operand) { return Dims(operand.value.dims, std::max(operand.value.rank, 0)); };
  size_t total = 0;
  for (const Operand& operand : plan.operands) total += dims_of(operand).size();
  plan.dims.reserve(total);
  Dims last;
  for (Operand& operand : plan.operands) {
    const Dims dims = dims_of(operand);
    if (dims.empty()) continue;
    if (dims != last) last = {&*plan.dims.insert_range(plan.dims.end(), dims), dims.size()};
    operand.value.dims = last.data();
  }
}

}  // namespace

void PlanMemory(const StoreSet& stores, const Schedule& schedule, Plan& plan) {
  MemoryPlanner(stores, schedule, plan).Run();
  GatherDims(plan);
  // Only those that a step reads, so that a plan does not keep alive the originals of packed weights.
  for (const ScheduledStep& step : schedule.steps) {
    for (const Use& use : step.uses) {
      if (use.block != kNoBlock && schedule.blocks[use.block].fixed)
        plan.constants.push_back(schedule.blocks[use.block].fixed);
    }
  }
}

}  // namespace mortise::host
