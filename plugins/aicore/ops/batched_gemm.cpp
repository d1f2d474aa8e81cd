// MatMul whose right-hand side is a batch of matrices.
#include <algorithm>

#include "mortise/matmul.hpp"
#include "ops/ops.hpp"
#include "simd/copy.hpp"
#include "simd/few_rows.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

class BatchedGemm final : public Operation {
 public:
  BatchedGemm(Node node, const Settings& settings)
      : shape_(node),
        packed_size_(PackedSize(shape_.k, shape_.n)),
        team_(settings.threads, node.Output(0).size() * shape_.k) {}

  void Plan(const RunningParam& param) const override {
    param.SetWorkspace(team_.size() * packed_size_ * sizeof(float));
  }

  void Run(const KernelContext& context) const override {
    const float* a = InputData(context, 0);
    const float* b = InputData(context, 1);
    float* y = OutputData(context);
    const size_t rows = shape_.m;
    team_.ForRanges(context.pool(), shape_.batch.size() * rows, [&](size_t begin, size_t end, size_t member) {
      float* packed = context.workspace_data<float>() + member * packed_size_;
      for (size_t count = 0; begin < end; begin += count) {
        const MatMulShape::Offsets offsets = shape_.At(begin / rows);
        const StridedMatrix right{b + offsets.b, shape_.k, shape_.n, shape_.b.row, shape_.b.column};
        count = std::min(rows - begin % rows, end - begin);
        if (rows == 1) {
          RunGemv(a + offsets.a, right, y + offsets.y);
          continue;
        }
        Pack(right, packed);
        RunGemm({.rows = count,
                 .columns = shape_.n,
                 .depth = shape_.k,
                 .a = a + offsets.a + begin % rows * shape_.a.row,
                 .a_stride = shape_.a.row,
                 .packed_b = packed,
                 .c = y + begin * shape_.n,
                 .c_stride = shape_.n});
      }
    });
  }

 private:
  MatMulShape shape_;
  size_t packed_size_;
  Team team_;
};

}  // namespace

std::unique_ptr<Operation> MakeBatchedGemm(Node node, const Settings& settings) {
  return std::make_unique<BatchedGemm>(node, settings);
}

}  // namespace mortise::aicore
