#include "elementwise/sweep.hpp"

#include <algorithm>
#include <ranges>

#include "operation.hpp"

namespace mortise::aicore {
namespace {

// In floats. A call of a kernel costs little beside this many, and several such registers fit in the first-level cache.
constexpr size_t kLargestBlock = 1024;

}  // namespace

Sweep::Sweep(const std::vector<Term>& terms, size_t result, int32_t format, size_t threads)
    : size_(ElementCount(terms[result].dims)), block_size_(std::min(RoundUp(size_, kCacheLineFloats), kLargestBlock)) {
  Schedule(terms, result);
  MergeAxes(terms[result].dims, format);
  team_ = Team(threads, size_ * kElementWork * instructions_.size());
}

void Sweep::Schedule(const std::vector<Term>& terms, size_t result) {
  std::vector<size_t> reads_left(result + 1);
  reads_left[result] = 1;
  for (size_t index = result + 1; index-- > 0;) {
    if (reads_left[index] == 0) continue;
    for (const size_t operand : terms[index].operands) ++reads_left[operand];
  }
  std::vector<size_t> operand_of(result + 1);
  std::vector<size_t> free_registers;
  for (size_t index = 0; index <= result; ++index) {
    if (reads_left[index] == 0) continue;
    operand_of[index] = operands_.size();
    operands_.push_back({terms[index]});
    if (!terms[index].is_computed()) continue;
    Instruction instruction{terms[index], 0, true};
    for (size_t& operand : instruction.term.operands) {
      const size_t size = ElementCount(terms[operand].dims);
      if (size != size_ && size != 1) instruction.is_flat = false;
      const bool is_dead = --reads_left[operand] == 0 && terms[operand].is_computed();
      operand = operand_of[operand];
      if (is_dead) free_registers.push_back(operands_[operand].register_index);
    }
    if (index != result) {
      if (free_registers.empty()) free_registers.push_back(register_count_++);
      operands_.back().register_index = instruction.register_index = free_registers.back();
      free_registers.pop_back();
    }
    instructions_.push_back(std::move(instruction));
  }
}

void Sweep::MergeAxes(Dims dims, int32_t format) {
  std::vector<Strides> strides;
  strides.reserve(operands_.size());
  for (const Operand& operand : operands_) strides.push_back(StridesOf(operand.term.dims, format));
  for (const size_t axis : StorageOrder(dims.size(), format) | std::views::reverse) {
    if (dims[axis] == 1) continue;
    const auto continues = [&](const Operand& operand, const Strides& own) {
      return own[axis] == operand.strides.back() * extents_.back();
    };
    if (extents_.empty() || !std::ranges::equal(operands_, strides, continues)) {
      extents_.push_back(1);
      for (size_t i = 0; i < operands_.size(); ++i) operands_[i].strides.push_back(strides[i][axis]);
    }
    extents_.back() *= dims[axis];
  }
  extents_.resize(std::max<size_t>(extents_.size(), 2), 1);
  for (Operand& operand : operands_) operand.strides.resize(extents_.size());
}

void Sweep::Run(const KernelContext& context, float* registers, float* y) const {
  const size_t width = extents_[0];
  const size_t height = extents_[1];
  // Threads take whole cache lines of one long row, or else whole rows, so that vectors stay aligned.
  const size_t unit = width > block_size_ ? kCacheLineFloats : width;
  team_.ForRanges(context.pool(), DivideUp(size_, unit), [&](size_t first, size_t last, size_t member) {
    const size_t end = std::min(last * unit, size_);
    for (size_t begin = first * unit; begin < end;) {
      const size_t row = begin / width % height;
      const size_t column = begin % width;
      const size_t room = std::min(end - begin, block_size_);
      const size_t columns = std::min(width - column, room);
      const size_t rows = columns < width ? 1 : std::min(room / width, height - row);
      RunBlock({begin, begin / width / height, row, column, rows, columns}, context,
               registers + member * register_count_ * block_size_, y);
      begin += rows * columns;
    }
  });
}

Row Sweep::Locate(const Operand& operand, const Block& block, const KernelContext& context,
                  const float* registers) const {
  const Term& term = operand.term;
  if (term.is_computed()) return {registers + operand.register_index * block_size_, false, block.columns};
  if (term.kind == Term::Kind::kConstant) return {&term.constant, true};
  const float* data =
      term.is_input() ? InputData(context, term.position) : context.workspace_data<float>() + term.position;
  data += block.column * operand.strides[0] + block.row * operand.strides[1];
  for (size_t axis = 2, rest = block.matrix; rest > 0; rest /= extents_[axis++]) {
    data += rest % extents_[axis] * operand.strides[axis];
  }
  return {data, operand.strides[0] == 0, operand.strides[1]};
}

void Sweep::RunBlock(const Block& block, const KernelContext& context, float* registers, float* y) const {
  const size_t count = block.rows * block.columns;
  for (const Instruction& instruction : instructions_) {
    const Term& term = instruction.term;
    const bool is_last = &instruction == &instructions_.back();
    float* to = is_last ? y + block.begin : registers + instruction.register_index * block_size_;
    const auto operand = [&](size_t i) {
      return i < term.operands.size() ? Locate(operands_[term.operands[i]], block, context, registers) : Row{nullptr};
    };
    if (term.kind == Term::Kind::kFlags) {
      std::copy_n(context.Input(term.position).data<uint8_t>() + block.begin, count, to);
    } else if (term.kind == Term::Kind::kActivation) {
      Activate(term.activation, operand(0).data, to, count);
    } else {
      const size_t rows = instruction.is_flat ? 1 : block.rows;
      Combine(term.arithmetic, operand(0), operand(1), operand(2), to, instruction.is_flat ? count : block.columns,
              rows);
    }
  }
}

}  // namespace mortise::aicore
