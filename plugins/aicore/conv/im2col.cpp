// Convolution by im2col and GEMM. A patch is one row of the im2col matrix: the inputs under one window.
#include <algorithm>
#include <vector>

#include "conv/algorithm.hpp"
#include "simd/copy.hpp"

namespace mortise::aicore {
namespace {

bool IsPointwise(const WindowAxis& axis) {
  return axis.kernel == 1 && axis.stride == 1 && axis.pad_begin == 0 && axis.pad_end == 0;
}

// One group's channels of the pixels from `first` on.
struct Image {
  const float* data;
  size_t first;
  size_t channels;  // Of all groups.

  const float* At(size_t pixel) const { return data + (pixel - first) * channels; }
};

class Im2colConv final : public BandedAlgorithm {
 public:
  Im2colConv(const ConvShape& shape, Encoding encoding, size_t threads)
      : filters_(shape.filters),
        window_(shape.window),
        kernel_(KernelFor(encoding)),
        team_(threads, shape.multiply_adds()),
        gathers_(!IsPointwise(window_.depth) || !IsPointwise(window_.height) || !IsPointwise(window_.width)),
        // With few pixels the weights are larger than the im2col matrix. The threads then share one matrix and divide
        // the weights, so that no thread reads all of the weights.
        shares_patches_(window_.pixels() <= filters_.group_outputs()),
        depth_(filters_.filter_size()),
        patch_stride_(std::max(gathers_ ? depth_ : 0, kernel_.DepthSize(depth_))),
        block_pixels_(shares_patches_ ? window_.pixels()
                                      : EvenShare(DivideUp(window_.pixels(), team_.pieces()),
                                                  RoundUp(kBlockPixels, kernel_.mr), kernel_.mr)),
        block_size_(RoundUp(block_pixels_ * patch_stride_, kCacheLineFloats)) {}

  WeightLayout layout() const override { return Im2colLayout(filters_, kernel_.encoding); }
  size_t scratch_size() const override { return copies() ? block_size_ * (shares_patches_ ? 1 : team_.size()) : 0; }
  Encoding encoding() const override { return kernel_.encoding; }
  bool may_overwrite_addend() const override { return true; }

  void Run(ThreadPool pool, const ConvOperands& operands) const override {
    const size_t pixels = window_.pixels();
    if (!copies() || shares_patches_) return RunBlock(pool, team_, operands, 0, pixels);
    team_.ForEach(pool, DivideUp(pixels, block_pixels_), [&](size_t block, size_t member) {
      const size_t first = block * block_pixels_;
      ConvOperands part = operands;
      part.scratch += member * block_size_;
      part.to = operands.to.Skip(first * filters_.outputs);
      RunBlock(pool, Team(), part, first, std::min(block_pixels_, pixels - first));
    });
  }

  void RunLines(const ConvOperands& operands, Range lines) const override {
    const size_t end = lines.end * window_.width.output;
    const size_t step = copies() ? block_pixels_ : end;
    ConvOperands part = operands;
    for (size_t first = lines.begin * window_.width.output, count = 0; first < end; first += count) {
      count = std::min(step, end - first);
      RunBlock(ThreadPool(nullptr), Team(), part, first, count);
      part.to = part.to.Skip(count * filters_.outputs);
    }
  }

 private:
  static constexpr size_t kBlockPixels = 48;

  bool packs() const { return kernel_.pack_left != nullptr; }
  bool copies() const { return gathers_ || packs(); }

  // Computes `count` output pixels from `first` on. `operands.to` points at the output of the first.
  void RunBlock(ThreadPool pool, const Team& team, const ConvOperands& operands, size_t first, size_t count) const {
    const size_t columns = filters_.group_outputs();
    float* const patches = operands.scratch;
    for (size_t group = 0; group < filters_.groups; ++group) {
      const Image x{operands.x + group * filters_.group_inputs, operands.first_pixel, filters_.inputs()};
      if (copies()) {
        team.For(count * patch_stride_ * kElementWork)
            .ForRanges(pool, count, [&](size_t begin, size_t end, size_t /*member*/) {
              Im2col(x, first + begin, end - begin, patches + begin * patch_stride_);
            });
      }
      const Destination to = operands.to.Skip(group * columns);
      team.RunGemm(pool, {.rows = count,
                          .columns = columns,
                          .depth = depth_,
                          .a = copies() ? patches : x.At(first),
                          .a_stride = copies() ? kernel_.TermsIn(patch_stride_) : x.channels,
                          .packed_b = operands.packed + group * kernel_.PackedSize(depth_, columns),
                          .c = to.y,
                          .c_stride = filters_.outputs,
                          .bias = operands.bias + group * columns,
                          .addend = to.addend,
                          .activation = to.activation,
                          .kernel = &kernel_});
    }
  }

  void Im2col(const Image& x, size_t first, size_t count, float* patches) const {
    if (gathers_) Gather(x, first, first + count, patches);
    if (!packs()) return;
    kernel_.pack_left({gathers_ ? patches : x.At(first), count, depth_, gathers_ ? patch_stride_ : x.channels, 1},
                      patches, kernel_.TermsIn(patch_stride_));
  }

  // Pixels of one line whose windows have the same taps are copied together.
  void Gather(const Image& x, size_t begin, size_t end, float* patches) const {
    const WindowAxis& width = window_.width;
    const int64_t last_whole = (width.input - 1 - width.Source(0, width.kernel - 1)) / width.stride;
    for (size_t count = 0; begin < end; begin += count, patches += count * patch_stride_) {
      const int64_t column = begin % width.output;
      const bool is_whole = InputTaps(width, column).size() == width.kernel;
      count = is_whole ? std::min<size_t>(std::min(last_whole + 1, width.output) - column, end - begin) : 1;
      GatherNeighbours(x, begin / width.output, column, count, patches);
    }
  }

  void GatherNeighbours(const Image& x, size_t line, int64_t column, size_t count, float* patches) const {
    const auto& [batch, depth, height, width] = window_;
    const int64_t y = line % height.output;
    const int64_t z = line / height.output % depth.output;
    const int64_t image = line / height.output / depth.output;
    const Range planes = InputTaps(depth, z);
    const Range rows = InputTaps(height, y);
    const Range taps = InputTaps(width, column);
    if (!std::cmp_equal(planes.size() * rows.size() * taps.size(), filters_.taps)) {
      std::fill_n(patches, count * patch_stride_, 0.0F);
    }
    const size_t channels = filters_.group_inputs;
    const int64_t taps_at_once = filters_.groups == 1 && width.dilation == 1 ? taps.size() : 1;
    for (int64_t plane = planes.begin; plane < planes.end; ++plane) {
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        for (int64_t tap = taps.begin; tap < taps.end; tap += taps_at_once) {
          const int64_t pixel =
              window_.Pixel(image, depth.Source(z, plane), height.Source(y, row), width.Source(column, tap));
          CopyMatrix({x.At(pixel), count, taps_at_once * channels, width.stride * filters_.inputs(), 1},
                     patches + ((plane * height.kernel + row) * width.kernel + tap) * channels, patch_stride_);
        }
      }
    }
  }

  FilterShape filters_;
  Window window_;
  const Microkernel& kernel_;
  Team team_;
  bool gathers_;
  bool shares_patches_;
  size_t depth_;
  size_t patch_stride_;  // In floats.
  size_t block_pixels_;
  size_t block_size_;
};

// Only a kernel that converts its operands allocates here. Weights that are not constant, and so are packed at each
// launch, are always packed as float32.
void PackPanel(const FilterShape& filters, size_t columns, const Microkernel& kernel, const float* weights,
               float* panel) {
  const size_t depth = filters.filter_size();
  if (filters.taps == 1) return kernel.pack({weights, depth, columns, 1, depth}, panel);
  const size_t width = RoundUp(columns, kernel.lanes);
  std::vector<float> unrounded(kernel.encoding == Encoding::kFloat32 ? 0 : depth * width);
  for (size_t tap = 0; tap < filters.taps; ++tap) {
    const StridedMatrix of_tap{weights + tap, filters.group_inputs, columns, filters.taps, depth};
    const size_t at = tap * filters.group_inputs * width;
    unrounded.empty() ? kernel.pack(of_tap, panel + at) : CopyMatrix(of_tap, &unrounded[at], width);
  }
  if (!unrounded.empty()) kernel.pack({unrounded.data(), depth, columns, width, 1}, panel);
}

// Each group is a matrix with a row for each tap and input, and a column for each output.
void PackFilters(const FilterShape& filters, const Microkernel& kernel, const float* weights, float* packed) {
  const size_t depth = filters.filter_size();
  for (size_t group = 0; group < filters.groups; ++group) {
    for (size_t first = 0; first < filters.group_outputs(); first += kernel.nr) {
      const size_t columns = std::min(kernel.nr, filters.group_outputs() - first);
      PackPanel(filters, columns, kernel, weights, packed);
      weights += columns * depth;
      packed += kernel.PackedSize(depth, columns);
    }
  }
}

}  // namespace

WeightLayout Im2colLayout(const FilterShape& filters, Encoding encoding) {
  const Microkernel* const kernel = &KernelFor(encoding);
  // Compiled files hold this name in the keys of their constants, so it must not change.
  return {StrCat("patches in ", filters.groups, " groups, ", TermsPerWord(encoding), " to a word"),
          filters.groups * kernel->PackedSize(filters.filter_size(), filters.group_outputs()),
          [=](const float* weights, float* packed) { PackFilters(filters, *kernel, weights, packed); }};
}

std::unique_ptr<BandedAlgorithm> MakeIm2colConv(const ConvShape& shape, Encoding encoding, size_t threads) {
  return std::make_unique<Im2colConv>(shape, encoding, threads);
}

}  // namespace mortise::aicore
