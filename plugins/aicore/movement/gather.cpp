// Gather: the input is a stack of tables, and the indices pick the same rows from each.

#include "layout.hpp"
#include "movement/operands.hpp"
#include "table.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

class GatherRows final : public Operation {
 public:
  GatherRows(Node node, const Settings& settings)
      // Only a list of indices leaves the other axes in their places.
      : format_(node.Input(1).rank() == 1 ? node.Input(0).format() : kNd),
        team_(settings.threads, node.Output(0).size() * kElementWork) {
    const Value x = node.Input(0);
    const size_t axis = ResolveAxis(node.IntAttr("axis", 0), x.rank());
    rows_ = x.dims()[axis];
    for (const size_t outer : StorageOrder(x.rank(), format_)) {
      if (outer == axis) break;
      tables_ *= x.dims()[outer];
    }
    row_size_ = node.Output(0).size() / tables_ / node.Input(1).size() * ElementSize(x);
  }

  void Plan(const RunningParam& param) const override { param.input(0).format = param.output(0).format = format_; }

  void Run(const KernelContext& context) const override {
    const Value indices = context.Input(1);
    if (indices.type() == DataType::kInt32) return RunWith(context, indices.elements<int32_t>());
    RunWith(context, indices.elements<int64_t>());
  }

 private:
  template <class Index>
  void RunWith(const KernelContext& context, Span<const Index> indices) const {
    for (const int64_t index : indices) {
      if (index < -rows_ || index >= rows_) Fail("index ", index, " is out of range for an axis of size ", rows_);
    }
    const std::byte* x = InputBytes(context);
    std::byte* y = OutputBytes(context);
    team_.ForRanges(context.pool(), tables_ * indices.size(), [&](size_t begin, size_t end, size_t /*member*/) {
      const std::byte* table = x + begin / indices.size() * rows_ * row_size_;
      for (size_t item = begin, i = begin % indices.size(); item < end; ++item) {
        const int64_t row = indices[i] < 0 ? indices[i] + rows_ : indices[i];
        CopyElements(table + row * row_size_, y + item * row_size_, row_size_);
        if (++i < indices.size()) continue;
        i = 0;
        table += rows_ * row_size_;
      }
    });
  }

  int32_t format_;
  size_t tables_ = 1;
  int64_t rows_;
  size_t row_size_;  // In bytes.
  Team team_;
};

const Registration kGatherRows([](Table& table) {
  table.Add({.type = "Gather",
             .since = 1,
             .make = Make<GatherRows>,
             .attributes = {"axis"},
             .check = CheckMovable,
             .checks_types = true});
});

}  // namespace
}  // namespace mortise::aicore
