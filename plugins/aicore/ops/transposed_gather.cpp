// Gather of the rows of a Transpose of a constant matrix. That is how a model ties its embedding table to the weights
// of its last MatMul. The table is too large for the host to fold, so its columns are read from that MatMul's packed
// weights.
#include <algorithm>

#include "mortise/pattern.hpp"
#include "movement/operands.hpp"
#include "ops/ops.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

bool TransposesTable(Node transpose, const Match& /*match*/) {
  const Value table = transpose.Input(0);
  return table.is_constant() && table.type() == DataType::kFloat32 && table.rank() == 2 && table.size() > 0 &&
         PermutationOf(transpose) == Shape{1, 0};
}

bool GathersRows(Node gather, const Match& /*match*/) {
  return gather.IntAttr("axis", 0) == 0 || gather.IntAttr("axis", 0) == -2;
}

// The group's operands are the matrix and the indices.
Pattern TransposedGatherPattern() {
  return Pattern("Transpose").OnlyWhen(TransposesTable).Then(Pattern("Gather").OnlyWhen(GathersRows));
}

class TransposedGather final : public Operation {
 public:
  TransposedGather(Node node, const Settings& settings)
      : depth_(node.Input(0).dim(0)),
        columns_(node.Input(0).dim(1)),
        team_(settings.threads, node.Output(0).size() * kCacheLineFloats * kElementWork) {}

  void Plan(const RunningParam& param) const override { param.input(0).unread = 1; }
  void Load(const std::vector<Value>& constants) override { panels_ = constants.at(0).data<float>(); }

  void Run(const KernelContext& context) const override {
    const Value indices = context.Input(1);
    team_.ForRanges(context.pool(), indices.size(), [&](size_t begin, size_t end, size_t /*member*/) {
      for (size_t i = begin; i < end; ++i) CopyColumn(IntegerAt(indices, i), OutputData(context) + i * depth_);
    });
  }

 private:
  void CopyColumn(int64_t index, float* y) const {
    if (index < -columns_ || index >= columns_)
      Fail("index ", index, " is out of range for an axis of size ", columns_);
    const size_t column = index < 0 ? index + columns_ : index;
    const size_t first = column - column % PanelWidth();
    const size_t width = std::min(PanelWidth(), RoundUp(columns_ - first, VectorWidth()));
    const float* const from = panels_ + first * depth_ + (column - first);
    for (size_t row = 0; row < depth_; ++row) y[row] = from[row * width];
  }

  size_t depth_;
  int64_t columns_;
  Team team_;
  const float* panels_ = nullptr;
};

void CompileTransposedGather(Node node, const Settings& /*settings*/, const Writer& writer) {
  const Value table = node.Input(0);
  const size_t columns = table.dim(1);
  RequestPackedMatrix(table, {nullptr, table.size() / columns, columns, columns, 1}, 1, Float32Kernel(), writer);
  writer.ReleaseInput(0);
}

const Registration kTransposedGatherRows([](Table& table) {
  table.AddGroup({.type = "TransposedGather",
                  .make = Make<TransposedGather>,
                  .compile = CompileTransposedGather,
                  .matcher = TransposedGatherPattern()});
});

}  // namespace
}  // namespace mortise::aicore
