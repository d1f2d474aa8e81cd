// Convolution along one axis with about half the multiplications. A long filter is cut into pieces of four taps. Since
// a tile also has four outputs, piece j of tile t reads the same patch as piece 0 of tile t + j. So each patch is
// transformed once, and the GEMM at each point sums the pieces by reading rows that overlap.
#include "simd/winograd_1d.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "conv/algorithm.hpp"
#include "conv/strand_filters.hpp"
#include "conv/strands.hpp"

namespace mortise::aicore {
namespace {

constexpr size_t kStrandBlockTiles = 48;

// The outputs that one GEMM sums directly.
constexpr size_t kDirectPixels = 12;

class Winograd1d final : public ConvAlgorithm {
 public:
  Winograd1d(const ConvShape& shape, size_t threads)
      : filters_(shape.filters),
        pieces_(filters_.taps),
        pixel_stride_(shape.window.width.dilation * filters_.outputs),
        strands_(shape.window, kStrandBlockTiles * kStrandTile, kStrandTile),
        input_stride_(PointStride((strands_.block_length() / kStrandTile + pieces_.count - 1) * filters_.inputs())),
        output_stride_(PointStride(strands_.block_length() / kStrandTile * filters_.outputs)),
        // Direct sums use the same memory.
        patches_size_(std::max(pieces_.points() * input_stride_,
                               RoundUp(kDirectPixels * filters_.filter_size(), kCacheLineFloats))),
        block_size_(patches_size_ + std::max(pieces_.points() * output_stride_,
                                             RoundUp(kDirectPixels * filters_.outputs, kCacheLineFloats))),
        whole_team_(threads, shape.multiply_adds() / 2),
        transformed_(filters_, strands_.blocks(), whole_team_) {
    (strands_.blocks() >= 3 * whole_team_.size() ? team_ : step_team_) = whole_team_;
  }

  WeightLayout layout() const override { return Im2colLayout(filters_, Encoding::kFloat32); }
  size_t scratch_size() const override { return transformed_.scratch_size() + block_size_ * team_.size(); }
  void Load() override { padding_.resize(filters_.inputs()); }

  void Run(ThreadPool pool, const ConvOperands& operands) const override {
    transformed_.Prepare(pool, whole_team_, operands);
    float* const blocks = operands.scratch + transformed_.scratch_size();
    team_.ForEach(pool, strands_.blocks(), [&](size_t index, size_t member) {
      const StrandBlock block = strands_.Block(index);
      if (block.count > 0) RunBlock(pool, operands, block, blocks + member * block_size_);
    });
  }

 private:
  static constexpr size_t kMostBlockInputs = kStrandBlockTiles * kStrandTile + kMostWinograd1dTaps;
  // The channels of each input that a block reads.
  using Pixels = std::array<const float*, kMostBlockInputs>;

  static size_t OutputsOf(const StrandBlock& block, size_t tile) {
    return std::min<size_t>(kStrandTile, block.count - tile * kStrandTile);
  }

  void RunBlock(ThreadPool pool, const ConvOperands& operands, const StrandBlock& block, float* patches) const {
    const size_t points = pieces_.points();
    const size_t inputs = filters_.inputs();
    const size_t tiles = DivideUp(block.count, kStrandTile);
    float* const products = patches + patches_size_;
    Pixels pixels;
    std::array<float, kMostBlockInputs> peaks;
    step_team_.ForRanges(pool, pieces_.InputsOf(tiles), [&](size_t begin, size_t end, size_t /*member*/) {
      for (size_t i = begin; i < end; ++i) {
        const int64_t pixel = strands_.InputPixel(block, i);
        pixels[i] = pixel >= 0 ? operands.x + pixel * inputs : padding_.data();
      }
      FindPeaks(&pixels[begin], end - begin, operands.gains, inputs, &peaks[begin]);
    });
    step_team_.ForEach(pool, tiles + pieces_.count - 1, [&](size_t i, size_t /*member*/) {
      TransformStrandInputs(points, &pixels[i * kStrandTile], inputs, patches + i * inputs, input_stride_);
    });
    transformed_.Multiply(pool, step_team_, operands, {tiles, patches, input_stride_, products, output_stride_});
    std::array<bool, kStrandBlockTiles> is_at_risk{};
    step_team_.ForEach(pool, tiles, [&](size_t i, size_t /*member*/) {
      is_at_risk[i] = HasTooMuchContrast({&peaks[i * kStrandTile], pieces_.InputsOf(1)}, OutputsOf(block, i)) ||
                      !WriteTile(operands, block, i, products + i * filters_.outputs);
    });
    RunDirectly(pool, operands, block, pixels, std::span(is_at_risk).first(tiles), patches, products);
  }

  // Each window needs two large pixels, since the weight of one may be zero.
  bool HasTooMuchContrast(std::span<const float> peaks, size_t outputs) const {
    // Unlike std::minmax, this has no branches to mispredict.
    float least = kInfinity;
    float most = 0;
    for (const float peak : peaks) {
      least = std::min(least, peak);
      most = std::max(most, peak);
    }
    const auto is_large = [allowed = most / kMostContrast](float peak) { return peak >= allowed; };
    if (is_large(least)) return false;
    for (size_t output = 0; output < outputs; ++output) {
      if (std::ranges::count_if(peaks.subspan(output, filters_.taps), is_large) < 2) return true;
    }
    return false;
  }

  // False if a sum was not finite. The transforms spread such a value over the tile, so it is then wrong.
  bool WriteTile(const ConvOperands& operands, const StrandBlock& block, size_t tile, const float* products) const {
    const Destination to = operands.to.Skip(strands_.OutputPixel(block, tile * kStrandTile) * filters_.outputs);
    const size_t count = OutputsOf(block, tile);
    const bool is_finite = TransformStrandProducts(pieces_.points(), products, output_stride_,
                                                   {count, filters_.outputs, pixel_stride_, to.y, to.addend,
                                                    operands.bias, to.activation.low(), to.activation.high()});
    for (size_t i = 0; i < count && !to.activation.is_clamp(); ++i) {
      Activate(to.activation, to.y + i * pixel_stride_, to.y + i * pixel_stride_, filters_.outputs);
    }
    return is_finite;
  }

  // By im2col. The block's transformed inputs and products are used up, so their memory is the scratch.
  void RunDirectly(ThreadPool pool, const ConvOperands& operands, const StrandBlock& block, const Pixels& pixels,
                   std::span<const bool> is_at_risk, float* patches, float* sums) const {
    const size_t inputs = filters_.inputs();
    const size_t outputs = filters_.outputs;
    std::array<size_t, kDirectPixels> offsets{};
    size_t held = 0;
    const auto flush = [&] {
      step_team_.RunGemm(pool, {.rows = held,
                                .columns = outputs,
                                .depth = filters_.filter_size(),
                                .a = patches,
                                .a_stride = filters_.filter_size(),
                                .packed_b = operands.packed,
                                .c = sums,
                                .c_stride = outputs,
                                .bias = operands.bias});
      for (size_t i = 0; i < held; ++i) {
        std::copy_n(sums + i * outputs, outputs, operands.to.y + offsets[i]);
        operands.to.Finish(offsets[i], offsets[i] + outputs);
      }
      held = 0;
    };
    for (size_t output = 0; std::cmp_less(output, block.count); ++output) {
      if (!is_at_risk[output / kStrandTile]) continue;
      for (size_t tap = 0; tap < filters_.taps; ++tap)
        std::copy_n(pixels[output + tap], inputs, patches + (held * filters_.taps + tap) * inputs);
      offsets[held] = strands_.OutputPixel(block, output) * outputs;
      if (++held == kDirectPixels) flush();
    }
    if (held > 0) flush();
  }

  FilterShape filters_;
  FilterPieces pieces_;
  size_t pixel_stride_;  // Between the outputs of a strand.
  Strands strands_;
  size_t input_stride_;
  size_t output_stride_;
  size_t patches_size_;
  size_t block_size_;
  Team whole_team_;
  StrandFilters transformed_;
  Team team_;       // Shares out the blocks.
  Team step_team_;  // Shares each step of a block instead, if the blocks are too few.
  std::vector<float> padding_;
};

}  // namespace

std::unique_ptr<ConvAlgorithm> MakeWinograd1dConv(const ConvShape& shape, size_t threads) {
  if (Strands::LengthOf(shape.window) < kFewestTiles * kStrandTile) return nullptr;
  return std::make_unique<Winograd1d>(shape, threads);
}

}  // namespace mortise::aicore
