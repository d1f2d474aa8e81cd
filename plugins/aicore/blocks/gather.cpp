// GatherBlockQuantized. Its table is packed like a product's weights, since a language model often uses one for both.
#include <algorithm>

#include "blocks/packing.hpp"
#include "int8/operands.hpp"
#include "movement/operands.hpp"
#include "table.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

constexpr size_t kTableInputs[] = {0, 2, 3};

class BlockGather final : public Operation {
 public:
  BlockGather(Node node, const Settings& settings)
      : table_(ShapeOfBlocks(BlockTable(node))),
        has_zero_points_(node.Input(3)),
        team_(settings.threads, node.Input(1).size() * panel_size() * kElementWork) {}

  void Plan(const RunningParam& param) const override {
    param.input(0).unread = param.input(2).unread = 1;
    if (has_zero_points_) param.input(3).unread = 1;
    param.SetWorkspace(team_.size() * panel_size() * sizeof(float));
  }

  void Load(const std::vector<Value>& constants) override { table_ = LoadBlocks(table_, constants.at(0)); }

  void Run(const KernelContext& context) const override {
    const Value indices = context.Input(1);
    const auto count = static_cast<int64_t>(table_.columns);
    team_.ForRanges(context.pool(), indices.size(), [&](size_t begin, size_t end, size_t member) {
      for (size_t i = begin; i < end; ++i) {
        const int64_t index = IntegerAt(indices, i);
        float* const y = OutputData(context) + i * table_.depth;
        if (index < -count || index >= count) {
          std::fill_n(y, table_.depth, 0);
        } else {
          CopyColumn(index < 0 ? index + count : index, context.workspace_data<float>() + member * panel_size(), y);
        }
      }
    });
  }

 private:
  size_t panel_size() const { return table_.depth * width_; }

  void CopyColumn(size_t column, float* panel, float* y) const {
    const size_t lane = column % width_;
    DequantizePanels(table_.Columns(column - lane, width_), panel);
    for (size_t k = 0; k < table_.depth; ++k) y[k] = panel[k * width_ + lane];
  }

  size_t width_ = kBlockPanelVectors * VectorWidth();
  BlockWeights table_;
  bool has_zero_points_;
  Team team_;
};

void CompileBlockGather(Node node, const Settings& /*settings*/, const Writer& writer) {
  RequestBlocks(BlockTable(node), writer);
  for (const size_t input : kTableInputs) writer.ReleaseInput(input);
}

const Registration kBlockGatherRows([](Table& table) {
  table.Add({.type = "GatherBlockQuantized",
             .since = 1,
             .make = Make<BlockGather>,
             .attributes = {"bits", "block_size", "gather_axis", "quantize_axis"},
             .check = CheckBlockTable,
             .compile = CompileBlockGather,
             .checks_types = true,
             .domain = kOrtDomain});
});

}  // namespace
}  // namespace mortise::aicore
