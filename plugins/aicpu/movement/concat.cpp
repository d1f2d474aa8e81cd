// Joining tensors along an axis, and cutting one apart.
#include <algorithm>

#include "common/cells.hpp"
#include "common/elements.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

// The lengths of Split's parts: those given, or else equal ones, of which the last may fall short.
class PartLengths {
 public:
  PartLengths(const KernelContext& context, int64_t total)
      : given_(context.Input(1) ? context.Input(1) : context.node().Attr("split")),
        total_(total),
        count_(static_cast<int64_t>(context.output_count())) {
    if (given_.empty()) return;
    if (given_.size() != count_) Fail("split has ", given_.size(), " lengths for ", count_, " outputs");
    int64_t sum = 0;
    for (const int64_t length : given_) {
      if (length < 0 || length > total) Fail("split holds ", length, "; wanted 0 to ", total);
      sum += length;
    }
    if (sum != total) Fail("split adds up to ", sum, "; wanted ", total);
  }

  int64_t operator[](int64_t part) const {
    if (!given_.empty()) return given_[part];
    const int64_t length = CeilDiv(total_, count_);
    return std::clamp<int64_t>(total_ - part * length, 0, length);
  }

 private:
  Elements<int64_t> given_;
  int64_t total_;
  int64_t count_;
};

// The input whose sizes the output has on the other axes. One that adds nothing along the axis may have any.
Value LeadingPart(const KernelContext& context, int64_t axis) {
  for (size_t i = 0; i < context.input_count(); ++i) {
    ExpectRank(context.Input(i), "an input", context.Input(0).rank());
    if (context.Input(i).dim(axis) > 0) return context.Input(i);
  }
  return context.Input(0);
}

}  // namespace

// With only ones before the axis, the first input is where the output starts, and a state can grow in place.
void PlanConcat(StoreSession& /*session*/, Node node, const RunningParam& param) {
  const Value joined = node.Output(0);
  if (!node.Input(0).is_state() || BitsOf(joined.type()) < 8) return;
  const int64_t axis = ResolveAxis(node.IntAttr("axis", 1), joined.rank());
  if (Product(joined.dims().first(axis)) == 1) param.Append(0, 0);
}

void Concat(const KernelContext& context) {
  const int64_t axis = ResolveAxis(context.node().IntAttr("axis", 1), context.Input(0).rank());
  const Value first = LeadingPart(context, axis);
  int64_t total = 0;
  for (size_t i = 0; i < context.input_count(); ++i) {
    const Value part = context.Input(i);
    ExpectRank(part, "an input", first.rank());
    if (part.dim(axis) > 0) ExpectDims(part, "an input", WithDim(first.dims(), axis, part.dim(axis)));
    total += part.dim(axis);
  }

  const Ints dims = WithDim(first.dims(), axis, total);
  const Lanes lanes(dims, axis);
  OutputCells output(context, 0, dims);
  int64_t start = 0;
  for (size_t i = 0; i < context.input_count(); ++i) {
    const Cells part(context.Input(i));
    const int64_t run = context.Input(i).dim(axis) * lanes.inner;
    if (i == 0 && lanes.outer == 1) {
      output.StartWith(part, run);
    } else {
      for (int64_t outer = 0; outer < lanes.outer; ++outer)
        output.Copy(outer * total * lanes.inner + start, part.at(outer * run), run);
    }
    start += run;
  }
  output.Finish();
}

void Split(const KernelContext& context) {
  const Dims dims = context.Input(0).dims();
  const int64_t axis = ResolveAxis(context.node().IntAttr("axis", 0), std::ssize(dims));
  const Lanes lanes(dims, axis);
  const PartLengths lengths(context, lanes.length);
  const Cells input(context.Input(0));
  for (int64_t i = 0, start = 0; std::cmp_less(i, context.output_count()); start += lengths[i++]) {
    if (!context.HasOutput(i)) continue;
    OutputCells part(context, i, WithDim(dims, axis, lengths[i]));
    const int64_t run = lengths[i] * lanes.inner;
    for (int64_t outer = 0; outer < lanes.outer; ++outer) {
      part.Copy(outer * run, input.at((outer * lanes.length + start) * lanes.inner), run);
    }
    part.Finish();
  }
}

}  // namespace mortise::aicpu
