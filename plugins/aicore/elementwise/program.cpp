#include "elementwise/program.hpp"

#include <algorithm>
#include <iterator>

#include "broadcast.hpp"
#include "operation.hpp"

namespace mortise::aicore {

Program::Program(Expression expression, size_t threads)
    : rank_(expression.whole().Output(0).rank()), size_(expression.whole().Output(0).size()) {
  const Node whole = expression.whole();
  const size_t result = expression.Of(whole.Output(0));
  std::vector<Term> terms = expression.terms();
  scratch_size_ = expression.scratch_size();

  std::ranges::copy_if(terms, std::back_inserter(inputs_), &Term::is_input);
  const auto arrives_nhwc = [&](const Term& input) {
    return input.dims.size() == rank_ && whole.Input(input.position).format() == kNhwc;
  };
  const auto may_join = [&](const Term& input) { return MayJoinNhwc(input.dims, rank_); };
  if (std::ranges::any_of(inputs_, arrives_nhwc) && std::ranges::all_of(inputs_, may_join)) format_ = kNhwc;

  std::vector<bool> is_broadcast(terms.size());
  for (Term& term : terms) {
    term.dims = AlignedDims(term.dims, rank_);
    for (const size_t operand : term.operands) {
      if (terms[operand].dims != term.dims) is_broadcast[operand] = true;
    }
  }
  for (size_t index = 0; index < result; ++index) {
    Term& term = terms[index];
    if (!term.is_computed() || !is_broadcast[index]) continue;
    stages_.push_back({Sweep(terms, index, format_, threads), scratch_size_});
    term = {.kind = Term::Kind::kScratch, .dims = term.dims, .position = scratch_size_};
    scratch_size_ += RoundUp(ElementCount(term.dims), kCacheLineFloats);
  }
  stages_.push_back({Sweep(terms, result, format_, threads), 0});
}

void Program::Plan(const RunningParam& param) const {
  size_t registers_size = 0;
  for (const Stage& stage : stages_) registers_size = std::max(registers_size, stage.sweep.registers_size());
  param.SetWorkspace((scratch_size_ + registers_size) * sizeof(float));
  param.output(0).format = format_;
  for (const Term& input : inputs_) param.input(input.position).format = FormatOf(input.dims);
  const auto reusable = std::ranges::find_if(inputs_, [&](const Term& input) {
    return input.kind == Term::Kind::kInput && input.dims.size() == rank_ && ElementCount(input.dims) == size_;
  });
  if (reusable != inputs_.end()) param.InPlace(0, reusable->position);
}

void Program::Run(const KernelContext& context) const {
  auto* workspace = context.workspace_data<float>();
  for (const Stage& stage : stages_) {
    float* y = &stage == &stages_.back() ? OutputData(context) : workspace + stage.position;
    stage.sweep.Run(context, workspace + scratch_size_, y);
  }
}

}  // namespace mortise::aicore
