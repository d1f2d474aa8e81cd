#include "concat.hpp"

#include "queue.hpp"

namespace opencl_store {
namespace {

// The product of the dimensions before the axis.
int RowCount(Node concat, Value joined) {
  const int64_t axis = concat.IntAttr("axis");
  Require(axis >= -joined.rank() && axis < joined.rank(), "axis ", axis, " is outside rank ", joined.rank());
  return ToInt(mortise::ElementCount(joined.dims().first(axis < 0 ? axis + joined.rank() : axis)), "a dimension");
}

}  // namespace

void PlanConcat(Node node, const mortise::RunningParam& param) {
  const int rows = RowCount(node, node.Output(0));
  int rest = ToInt(node.Output(0).size(), "an operand's number of elements");
  for (size_t i = 0; i < node.input_count(); ++i) {
    Require(static_cast<bool>(node.Input(i)), "input ", i, " is left out");
    const int size = ToInt(node.Input(i).size(), "an operand's number of elements");
    Require(size == 0 || (size <= rest && size % rows == 0), "input ", i, " does not fit the output");
    rest -= size;
  }
  Require(rest == 0, "the inputs do not fill the output");
  // In a single row, the first input is the start of the output, so a state can grow where it is.
  if (rows == 1 && node.Input(0).is_state()) param.Append(0, 0);
}

void Concat(const mortise::KernelContext& context) {
  const Value joined = context.Output(0);
  if (joined.size() == 0) return;
  const int rows = RowCount(context.node(), joined);
  PartArguments part{0, 0, static_cast<int>(joined.size()) / rows};
  for (size_t i = 0; i < context.input_count(); ++i, part.start += part.length) {
    const Value input = context.Input(i);
    part.length = static_cast<int>(input.size()) / rows;
    // The host may decline to append, so the buffers decide.
    const bool is_there =
        i == 0 && input.abi().handle == joined.abi().handle && input.abi().offset == joined.abi().offset;
    if (!is_there) context.stream<Queue>().Launch({KernelId::kPart, part}, input.size(), context, i);
  }
}

}  // namespace opencl_store
