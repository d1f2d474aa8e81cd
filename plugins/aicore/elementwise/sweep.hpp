// One pass over memory. It computes a term of an expression a block at a time, and the terms on the way to it stay in
// registers, which are blocks small enough for the first-level cache.
#pragma once

#include <vector>

#include "elementwise/expression.hpp"
#include "layout.hpp"
#include "mortise/kernel.hpp"
#include "team.hpp"

namespace mortise::aicore {

class Sweep {
 public:
  // Computes terms[result]. All terms have one rank and `format`, and each computed term on the way has the result's
  // size.
  Sweep(const std::vector<Term>& terms, size_t result, int32_t format, size_t threads);

  // The floats that Run needs for `registers`.
  size_t registers_size() const { return team_.size() * register_count_ * block_size_; }
  // `y` may be an input of the same size.
  void Run(const KernelContext& context, float* registers, float* y) const;

 private:
  // A term that is in memory, or else a register.
  struct Operand {
    Term term;
    Strides strides{};  // Along `extents_`.
    size_t register_index = 0;
  };

  struct Instruction {
    Term term;  // Its operands index `operands_`.
    size_t register_index;
    bool is_flat;  // No operand tells the rows of a block apart, so they are one long row.
  };

  // Whole rows of one matrix, or a part of one row.
  struct Block {
    size_t begin;
    size_t matrix;
    size_t row;
    size_t column;
    size_t rows;
    size_t columns;
  };

  void Schedule(const std::vector<Term>& terms, size_t result);
  void MergeAxes(Dims dims, int32_t format);
  Row Locate(const Operand& operand, const Block& block, const KernelContext& context, const float* registers) const;
  void RunBlock(const Block& block, const KernelContext& context, float* registers, float* y) const;

  size_t size_;
  size_t block_size_;
  size_t register_count_ = 0;
  std::vector<Operand> operands_;
  std::vector<Instruction> instructions_;
  std::vector<size_t> extents_;  // Innermost first, and at least two. Axes that all operands cross as one are merged.
  Team team_;
};

}  // namespace mortise::aicore
