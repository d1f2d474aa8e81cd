// Convolution along one axis with no im2col matrix. Where a strand's pixels lie side by side, each patch is a run of
// memory that overlaps the next, and a GEMM reads it in place. Otherwise the pixels are first copied there, once each.
#include <algorithm>

#include "conv/algorithm.hpp"
#include "conv/strands.hpp"
#include "simd/few_rows.hpp"

namespace mortise::aicore {
namespace {

class OverlappedConv final : public ConvAlgorithm {
 public:
  OverlappedConv(const ConvShape& shape, size_t threads)
      : filters_(shape.filters),
        axis_(shape.window.width),
        strands_(shape.window, kBlockPixels, Float32Kernel().mr),
        copy_size_(RoundUp(InputsOf(strands_.block_length()) * filters_.group_inputs, kCacheLineFloats)) {
    const Team whole(threads, shape.multiply_adds());
    (filters_.groups * strands_.blocks() >= 2 * whole.size() ? team_ : gemm_team_) = whole;
  }

  WeightLayout layout() const override { return Im2colLayout(filters_, Encoding::kFloat32); }
  size_t scratch_size() const override { return share_size() * team_.size(); }
  bool may_overwrite_addend() const override { return !is_one_filter(); }

  // A group at a time, so that its weights stay in cache.
  void Run(ThreadPool pool, const ConvOperands& operands) const override {
    const size_t blocks = strands_.blocks();
    const size_t columns = filters_.group_outputs();
    team_.ForEach(pool, filters_.groups * blocks, [&](size_t item, size_t member) {
      const size_t group = item / blocks;
      const StrandBlock block = strands_.Block(item % blocks);
      if (block.count == 0) return;
      const Destination to = operands.to.Skip(strands_.OutputPixel(block, 0) * filters_.outputs + group * columns);
      float* const scratch = operands.scratch + member * share_size();
      const float* const patches = SideBySide(operands.x + group * filters_.group_inputs, block, scratch);
      if (is_one_filter()) return ApplyOneFilter(operands, patches, block.count, scratch + copy_size_, to);
      gemm_team_.RunGemm(pool, {.rows = static_cast<size_t>(block.count),
                                .columns = columns,
                                .depth = filters_.filter_size(),
                                .a = patches,
                                .a_stride = axis_.stride * filters_.group_inputs,
                                .packed_b = operands.packed + group * PackedSize(filters_.filter_size(), columns),
                                .c = to.y,
                                .c_stride = axis_.dilation * filters_.outputs,
                                .bias = operands.bias + group * columns,
                                .addend = to.addend,
                                .activation = to.activation});
    });
  }

 private:
  static constexpr size_t kBlockPixels = 96;

  bool is_one_filter() const { return filters_.outputs == 1 && axis_.dilation == 1; }
  size_t share_size() const {
    return copy_size_ + (is_one_filter() ? RoundUp(filters_.filter_size(), kCacheLineFloats) : 0);
  }
  size_t InputsOf(size_t outputs) const { return (outputs - 1) * axis_.stride + axis_.kernel; }

  // As in the last layer of a vocoder. A GEMM would use one lane of each vector, whereas dot products use all.
  void ApplyOneFilter(const ConvOperands& operands, const float* patches, size_t count, float* filter,
                      const Destination& to) const {
    const size_t depth = filters_.filter_size();
    CopyMatrix({operands.packed, 1, depth, 0, VectorWidth()}, filter, depth);
    RunGemv(filter, {patches, depth, count, 1, axis_.stride * filters_.group_inputs}, to.y);
    Combine(Arithmetic::kAdd, {to.y}, {operands.bias, true}, {}, to.y, count);
    to.Finish(0, count);
  }

  // One group's channels of the pixels that the block reads.
  const float* SideBySide(const float* x, const StrandBlock& block, float* copy) const {
    const size_t count = InputsOf(block.count);
    const size_t channels = filters_.group_inputs;
    const bool is_inside = strands_.InputPixel(block, 0) >= 0 && strands_.InputPixel(block, count - 1) >= 0;
    if (is_inside && filters_.groups == 1 && axis_.dilation == 1) return x + strands_.InputPixel(block, 0) * channels;
    for (size_t i = 0; i < count; ++i) {
      if (const int64_t pixel = strands_.InputPixel(block, i); pixel >= 0) {
        std::copy_n(x + pixel * filters_.inputs(), channels, copy + i * channels);
      } else {
        std::fill_n(copy + i * channels, channels, 0.0F);
      }
    }
    return copy;
  }

  FilterShape filters_;
  WindowAxis axis_;
  Strands strands_;
  size_t copy_size_;
  Team team_;       // Shares out the blocks.
  Team gemm_team_;  // Shares each GEMM instead, if the blocks are too few.
};

}  // namespace

std::unique_ptr<ConvAlgorithm> MakeOverlappedConv(const ConvShape& shape, size_t threads) {
  const WindowAxis& axis = shape.window.width;
  if (axis.kernel <= axis.stride || (axis.stride > 1 && axis.dilation > 1)) return nullptr;
  // A GEMM has rows of one strand only, where im2col can fill it from several.
  if (Strands::LengthOf(shape.window) < 4 * Float32Kernel().mr) return nullptr;
  return std::make_unique<OverlappedConv>(shape, threads);
}

}  // namespace mortise::aicore
