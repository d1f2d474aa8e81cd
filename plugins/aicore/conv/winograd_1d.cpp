// Convolution along one axis with about half the multiplications. A long filter is cut into pieces of four taps. Since
// a tile also has four outputs, piece j of tile t reads the same patch as piece 0 of tile t + j. So each patch is
// transformed once, and the GEMM at each point sums the pieces by reading rows that overlap.
#include "simd/winograd_1d.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "conv/algorithm.hpp"
#include "conv/direct.hpp"
#include "conv/strands.hpp"

namespace mortise::aicore {
namespace {

constexpr size_t kStrandBlockTiles = 48;

struct FilterPieces {
  explicit FilterPieces(size_t filter_taps)
      : taps(filter_taps <= 5 ? filter_taps : kStrandTile), count(DivideUp(filter_taps, taps)) {}

  size_t points() const { return taps + kStrandTile - 1; }
  // The inputs in the patches of so many neighbouring tiles.
  size_t InputsOf(size_t tiles) const { return (tiles + count - 2) * kStrandTile + points(); }

  size_t taps;
  size_t count;
};

// Each point is a matrix with a row for each piece and input, and a column for each output.
void PackStrandFilters(const FilterShape& filters, const float* weights, float* packed) {
  const FilterPieces pieces(filters.taps);
  const size_t points = pieces.points();
  const size_t inputs = filters.inputs();
  const size_t depth = pieces.count * inputs;
  std::vector<std::array<double, kMostWinograd1dTaps>> factors(points);
  for (size_t point = 0; point < points; ++point) {
    double divisor = 1;
    for (size_t other = 0; point + 1 < points && other + 1 < points; ++other) {
      if (other != point) divisor *= kStrandNodes[point] - kStrandNodes[other];
    }
    for (size_t tap = 0; tap < filters.taps; ++tap) {
      factors[point][tap] = PowerAtPoint(points, point, tap % pieces.taps, pieces.taps) / divisor;
    }
  }
  // A panel at a time, with its taps as rows of floats that the vector kernels combine.
  std::vector<float> by_tap(PackedSize(filters.filter_size(), PanelWidth()));
  for (size_t first = 0; first < filters.outputs; first += PanelWidth()) {
    const FilterShape panel{1, std::min(PanelWidth(), filters.outputs - first), inputs, filters.taps};
    Im2colLayout(panel, Encoding::kFloat32).pack(weights + first * filters.filter_size(), by_tap.data());
    const size_t size = PackedSize(inputs, panel.outputs);
    for (size_t point = 0; point < points; ++point) {
      float* const matrix = packed + point * PackedSize(depth, filters.outputs) + first * depth;
      for (size_t tap = 0; tap < filters.taps; ++tap) {
        const auto factor = static_cast<float>(factors[point][tap]);
        float* const sum = matrix + tap / pieces.taps * size;
        Combine(tap % pieces.taps == 0 ? Arithmetic::kMul : Arithmetic::kMulAdd, {&by_tap[tap * size]}, {&factor, true},
                {sum}, sum, size);
      }
    }
  }
}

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
        patches_size_(
            std::max(pieces_.points() * input_stride_, (filters_.taps + 1) * filters_.inputs() * VectorWidth())),
        block_size_(patches_size_ + std::max(pieces_.points() * output_stride_, 2 * filters_.outputs * VectorWidth())) {
    const Team whole(threads, shape.multiply_adds() / 2);
    (strands_.blocks() >= 3 * whole.size() ? team_ : step_team_) = whole;
  }

  WeightLayout layout() const override {
    return {"Winograd along one axis", pieces_.points() * matrix_size(),
            [this](const float* weights, float* packed) { PackStrandFilters(filters_, weights, packed); }};
  }
  size_t scratch_size() const override { return block_size_ * team_.size(); }
  bool reads_original_weights() const override { return true; }
  void Load() override { padding_.resize(filters_.inputs()); }

  void Run(ThreadPool pool, const ConvOperands& operands) const override {
    team_.ForEach(pool, strands_.blocks(), [&](size_t index, size_t member) {
      const StrandBlock block = strands_.Block(index);
      if (block.count > 0) RunBlock(pool, operands, block, operands.scratch + member * block_size_);
    });
  }

 private:
  static constexpr size_t kMostBlockInputs = kStrandBlockTiles * kStrandTile + kMostWinograd1dTaps;
  // The channels of each input that a block reads.
  using Pixels = std::array<const float*, kMostBlockInputs>;

  // An odd number of cache lines, so that the points of a tile fall in different sets of the cache.
  static size_t PointStride(size_t floats) { return (DivideUp(floats, kCacheLineFloats) | 1) * kCacheLineFloats; }
  size_t matrix_size() const { return PackedSize(pieces_.count * filters_.inputs(), filters_.outputs); }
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
    for (size_t point = 0; point < points; ++point) {
      step_team_.RunGemm(pool, {.rows = tiles,
                                .columns = filters_.outputs,
                                .depth = pieces_.count * inputs,
                                .a = patches + point * input_stride_,
                                .a_stride = inputs,
                                .packed_b = operands.packed + point * matrix_size(),
                                .c = products + point * output_stride_,
                                .c_stride = filters_.outputs,
                                .next_packed_b = operands.packed + (point + 1) % points * matrix_size()});
    }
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

  void RunDirectly(ThreadPool pool, const ConvOperands& operands, const StrandBlock& block, const Pixels& pixels,
                   std::span<const bool> is_at_risk, float* patches, float* products) const {
    std::array<DirectPixel, kCacheLineFloats> direct;
    size_t held = 0;
    const auto flush = [&] {
      ConvolveDirectly(pool, step_team_, filters_, operands, {direct.data(), std::exchange(held, 0)}, patches,
                       products);
    };
    for (size_t output = 0; std::cmp_less(output, block.count); ++output) {
      if (!is_at_risk[output / kStrandTile]) continue;
      std::copy_n(&pixels[output], filters_.taps, direct[held].taps.begin());
      direct[held].offset = strands_.OutputPixel(block, output) * filters_.outputs;
      if (++held == std::min(direct.size(), VectorWidth())) flush();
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
