// Which inputs broadcast may change with the lengths, so unlike a Program this schedules nothing. It computes every
// term for each block of the result.
#include "lengths/elementwise.hpp"

#include <algorithm>

#include "elementwise/expression.hpp"
#include "lengths/view.hpp"

namespace mortise::aicore {
namespace {

class ElementwiseForLengths final : public Operation {
 public:
  ElementwiseForLengths(Node node, const Settings& settings) {
    Expression expression(node);
    expression.Of(node.Output(0));
    terms_ = expression.terms();
    team_ = Team(settings.threads, Work(View(node.Output(0))));
  }

  void Plan(const RunningParam& param) const override {
    param.SetWorkspace(team_.size() * terms_.size() * kBlockSize * sizeof(float));
  }

  void Run(const KernelContext& context) const override {
    const View y(context.Output(0));
    const size_t outer_axes = CountOuterAxes(context, y);
    const size_t rows = y.Count(outer_axes);
    const size_t width = y.Count() / rows;
    const size_t blocks = DivideUp(width, kBlockSize);
    team_.For(Work(y)).ForRanges(context.pool(), rows * blocks, [&](size_t begin, size_t end, size_t member) {
      float* const registers = context.workspace_data<float>() + member * terms_.size() * kBlockSize;
      for (size_t item = begin; item < end; ++item) {
        const size_t column = item % blocks * kBlockSize;
        const Block block{y, outer_axes, item / blocks, column, std::min(kBlockSize, width - column), registers};
        for (size_t term = 0; term < terms_.size(); ++term) {
          const bool is_result = term + 1 == terms_.size();
          Compute(context, block, term, is_result ? y.As() + block.row * width + column : block.Register(term));
        }
      }
    });
  }

 private:
  static constexpr size_t kBlockSize = 512;

  // A part of one row. The rows are counted along the outer axes of the result, and the other axes are the columns.
  struct Block {
    const View& result;
    size_t outer_axes;
    size_t row;
    size_t column;
    size_t columns;
    float* registers;

    float* Register(size_t term) const { return registers + term * kBlockSize; }
    bool Repeats(const View& input) const { return input.Count(outer_axes) == input.Count(); }
    size_t OffsetIn(const View& input) const {
      return input.OffsetOf(row, result, outer_axes) + (Repeats(input) ? 0 : column);
    }
  };

  size_t Work(const View& y) const { return y.Count() * kElementWork * terms_.size(); }

  // The fewest axes that leave each input either whole rows or one element for a row.
  size_t CountOuterAxes(const KernelContext& context, const View& y) const {
    size_t axes = 0;
    for (const Term& term : terms_) {
      if (!term.is_input()) continue;
      const View x(context.Input(term.position));
      const auto has_rows = [&] {
        const size_t width = x.Count() / x.Count(axes);
        return width == 1 || width == y.Count() / y.Count(axes);
      };
      while (!has_rows()) ++axes;
    }
    return axes;
  }

  Row Locate(const KernelContext& context, const Block& block, size_t index) const {
    const Term& term = terms_[index];
    if (term.is_computed()) return {block.Register(index)};
    if (term.kind == Term::Kind::kConstant) return {&term.constant, true};
    const View x(context.Input(term.position));
    return {x.As() + block.OffsetIn(x), block.Repeats(x)};
  }

  void Compute(const KernelContext& context, const Block& block, size_t index, float* to) const {
    const Term& term = terms_[index];
    const auto operand = [&](size_t i) {
      return i < term.operands.size() ? Locate(context, block, term.operands[i]) : Row{nullptr};
    };
    if (term.kind == Term::Kind::kFlags) {
      const View x(context.Input(term.position));
      const uint8_t* flags = x.As<uint8_t>() + block.OffsetIn(x);
      block.Repeats(x) ? std::fill_n(to, block.columns, *flags) : std::copy_n(flags, block.columns, to);
    } else if (term.kind == Term::Kind::kActivation) {
      const Row x = operand(0);
      if (x.repeats) std::fill_n(to, block.columns, *x.data);
      Activate(term.activation, x.repeats ? to : x.data, to, block.columns);
    } else if (term.kind == Term::Kind::kArithmetic) {
      Combine(term.arithmetic, operand(0), operand(1), operand(2), to, block.columns);
    }
  }

  std::vector<Term> terms_;  // The last is the result.
  Team team_;
};

}  // namespace

std::unique_ptr<Operation> MakeElementwiseForLengths(Node node, const Settings& settings) {
  return std::make_unique<ElementwiseForLengths>(node, settings);
}

}  // namespace mortise::aicore
