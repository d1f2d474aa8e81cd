// MatMul whose right-hand side is a batch of matrices.
#include "ops/matrices.hpp"
#include "ops/ops.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

class BatchedGemm final : public Operation {
 public:
  BatchedGemm(Node node, const Settings& settings)
      : a_(node.Input(0).dims()), b_(node.Input(1).dims()), packed_size_(PackedSize(b_.rows(), b_.columns())) {
    if (a_.columns() != b_.rows()) Fail("shapes ", Dims(a_.dims), " and ", Dims(b_.dims), " cannot be multiplied");
    const Value y = node.Output(0);
    const Dims batch = y.dims().first(std::max(a_.batch().size(), b_.batch().size()));
    batch_ = Walk(batch, kNd, {a_.batch_strides(), b_.batch_strides()});
    team_ = Team(settings.threads, y.size() * a_.columns());
  }

  void Plan(const RunningParam& param) const override {
    param.SetWorkspace(team_.size() * packed_size_ * sizeof(float));
  }

  void Run(const KernelContext& context) const override {
    const float* a = InputData(context, 0);
    const float* b = InputData(context, 1);
    float* y = OutputData(context);
    const size_t rows = a_.rows();
    team_.ForRanges(context.pool(), batch_.size() * rows, [&](size_t begin, size_t end, size_t member) {
      float* packed = context.workspace_data<float>() + member * packed_size_;
      for (size_t count = 0; begin < end; begin += count) {
        const Walk::Offsets offsets = batch_.At(begin / rows);
        count = std::min(rows - begin % rows, end - begin);
        if (rows == 1) {
          RunGemv(a + offsets[0], b_.At(b + offsets[1]), y + begin * b_.columns());
          continue;
        }
        Pack(b_.At(b + offsets[1]), packed);
        RunGemm({.rows = count,
                 .columns = b_.columns(),
                 .depth = b_.rows(),
                 .a = a + offsets[0] + begin % rows * a_.row_stride(),
                 .a_stride = a_.row_stride(),
                 .packed_b = packed,
                 .c = y + begin * b_.columns(),
                 .c_stride = b_.columns()});
      }
    });
  }

 private:
  Matrices a_;
  Matrices b_;
  size_t packed_size_;
  Walk batch_;
  Team team_;
};

}  // namespace

std::unique_ptr<Operation> MakeBatchedGemm(Node node, const Settings& settings) {
  return std::make_unique<BatchedGemm>(node, settings);
}

}  // namespace mortise::aicore
