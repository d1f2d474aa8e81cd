// A plan in the making: steps that use blocks of memory, which have no offsets yet.
#pragma once

#include <memory>
#include <vector>

#include "planner/plan.hpp"

namespace mortise::host {

using BlockId = int32_t;
inline constexpr BlockId kNoBlock = -1;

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
};

}  // namespace mortise::host
