// A plan in the making: steps that use blocks of memory, which have no offsets yet.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "planner/plan.hpp"

namespace mortise::host {

using BlockId = int32_t;
inline constexpr BlockId kNoBlock = -1;

// The steps that have some memory among their operands.
struct Lifespan {
  // A step that has it as two operands may read the one after it has written over the other.
  bool MayBeOverwrittenIn(size_t step) const { return last_step == step && uses_in_last_step == 1; }

  void Add(const Lifespan& other) {
    first_step = std::min(first_step, other.first_step);
    if (other.last_step > last_step) uses_in_last_step = 0;
    last_step = std::max(last_step, other.last_step);
    if (other.last_step == last_step) uses_in_last_step += other.uses_in_last_step;
  }

  size_t first_step = SIZE_MAX;
  size_t last_step = 0;
  size_t uses_in_last_step = 0;
};

struct Block {
  Operand::Source source = Operand::Source::kArena;
  Space space;
  size_t size = 0;
  size_t alignment = 0;              // 0 if that of the elements will do.
  std::optional<size_t> binding;     // For kBound, and for a kFixed one that is exported.
  Buffer fixed;                      // For kFixed.
  BlockId may_overwrite = kNoBlock;  // An input of the step that makes this block.
  bool only_appends = false;         // To that input.
  BlockId inside = kNoBlock;         // A later step's output that wants this block as a part of itself,
  size_t inside_offset = 0;          // and where.
  Lifespan lifespan;
  bool is_exported = false;
};

struct Use {
  MortiseValue value{};
  BlockId block = kNoBlock;
};

struct ScheduledStep {
  Step step;
  std::vector<Use> uses;  // In the order of Plan::operands.
};

struct Schedule {
  std::vector<Block> blocks;
  std::vector<ScheduledStep> steps;

  BlockId AddBlock(Block block) {
    blocks.push_back(std::move(block));
    return static_cast<BlockId>(blocks.size() - 1);
  }
  void AddStep(ScheduledStep step) {
    for (const Use& use : step.uses) {
      if (use.block != kNoBlock) blocks[use.block].lifespan.Add({steps.size(), steps.size(), 1});
    }
    steps.push_back(std::move(step));
  }
};

}  // namespace mortise::host
