// 3x3 convolution with fewer multiplications: transform patches, multiply matrices at each point, transform back.
#include "simd/winograd.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "conv/algorithm.hpp"
#include "conv/direct.hpp"
#include "simd/copy.hpp"

namespace mortise::aicore {
namespace {

constexpr size_t kBlockTiles = 30;
static_assert(kFewestTiles * PatchPoints(2) >= kLeastDirectScratch);

size_t CountTiles(const Window& window, size_t side) {
  return window.batch * DivideUp(window.height.output, side) * DivideUp(window.width.output, side);
}

// Transforming the filters takes about as long as a dozen tiles do. From this many on, each launch does it, so that a
// model's transformed filters, at four times the size, are never all in memory.
constexpr size_t kFewestTilesToTransformAtLaunch = 64;

// For the outputs from `first` on, whose `panel` is in Im2colLayout. Each point is a matrix with a row for each input
// and a column for each output.
void TransformPanel(const FilterShape& filters, size_t side, const float* panel, size_t first, float* points,
                    size_t point_stride) {
  const size_t tap_size = PackedSize(filters.inputs(), std::min(PanelWidth(), filters.outputs - first));
  std::array<const float*, 9> taps{};
  for (size_t tap = 0; tap < taps.size(); ++tap) taps[tap] = panel + tap * tap_size;
  TransformFilters(side, taps.data(), tap_size, points + first * filters.inputs(), point_stride);
}

void PackFilters(const FilterShape& filters, size_t side, const float* weights, float* packed) {
  std::vector<float> by_tap(PackedSize(filters.filter_size(), PanelWidth()));
  for (size_t first = 0; first < filters.outputs; first += PanelWidth()) {
    const FilterShape panel{1, std::min(PanelWidth(), filters.outputs - first), filters.inputs(), filters.taps};
    Im2colLayout(panel, Encoding::kFloat32).pack(weights + first * filters.filter_size(), by_tap.data());
    TransformPanel(filters, side, by_tap.data(), first, packed, PackedSize(filters.inputs(), filters.outputs));
  }
}

class Winograd final : public ConvAlgorithm {
 public:
  Winograd(const ConvShape& shape, size_t side, size_t threads, bool stores_transformed)
      : filters_(shape.filters),
        window_(shape.window),
        side_(side),
        tiles_(CountTiles(window_, side)),
        team_(threads, shape.multiply_adds() / side),
        // With too few tiles for a block each, the threads share every step of each block.
        shares_blocks_(tiles_ < team_.size() * 2 * kFewestTiles),
        blocks_(RoundUp(DivideUp(tiles_, kBlockTiles), shares_blocks_ ? 1 : team_.size())),
        input_stride_(PointStride(DivideUp(tiles_, blocks_) * filters_.inputs())),
        output_stride_(PointStride(DivideUp(tiles_, blocks_) * filters_.outputs)),
        block_size_(PatchPoints(side) * (input_stride_ + output_stride_)),
        transforms_at_launch_(!stores_transformed && tiles_ >= kFewestTilesToTransformAtLaunch),
        filter_stride_(transforms_at_launch_ ? PointStride(matrix_size()) : matrix_size()) {}

  WeightLayout layout() const override {
    if (transforms_at_launch_) return Im2colLayout(filters_, Encoding::kFloat32);
    return {StrCat("Winograd ", side_), PatchPoints(side_) * matrix_size(),
            [this](const float* weights, float* packed) { PackFilters(filters_, side_, weights, packed); }};
  }
  size_t scratch_size() const override {
    return transformed_size() + block_size_ * (shares_blocks_ ? 1 : team_.size());
  }
  bool reads_original_weights() const override { return true; }
  void Load() override { padding_.resize(filters_.inputs()); }

  void Run(ThreadPool pool, const ConvOperands& given) const override {
    const ConvOperands operands = transforms_at_launch_ ? WithTransformedFilters(pool, given) : given;
    (shares_blocks_ ? Team() : team_).ForEach(pool, blocks_, [&](size_t block, size_t member) {
      const size_t first = tiles_ * block / blocks_;
      RunBlock(pool, shares_blocks_ ? team_ : Team(), operands, first, tiles_ * (block + 1) / blocks_ - first,
               operands.scratch + member * block_size_);
    });
  }

 private:
  // A square of outputs: the position of the first, and how many of its rows and columns are inside the image.
  struct Tile {
    int64_t image;
    int64_t row;
    int64_t column;
    size_t rows;
    size_t columns;
  };
  // The channels at each position, row by row.
  using Patch = std::array<const float*, kLargestPatch>;

  size_t matrix_size() const { return PackedSize(filters_.inputs(), filters_.outputs); }
  size_t transformed_size() const { return transforms_at_launch_ ? PatchPoints(side_) * filter_stride_ : 0; }

  ConvOperands WithTransformedFilters(ThreadPool pool, ConvOperands operands) const {
    team_.ForEach(pool, DivideUp(filters_.outputs, PanelWidth()), [&](size_t panel, size_t /*member*/) {
      const size_t first = panel * PanelWidth();
      TransformPanel(filters_, side_, operands.packed + first * filters_.filter_size(), first, operands.scratch,
                     filter_stride_);
    });
    operands.packed = operands.scratch;
    operands.scratch += transformed_size();
    return operands;
  }

  Tile TileAt(size_t index) const {
    const size_t across = DivideUp(window_.width.output, side_);
    const size_t down = DivideUp(window_.height.output, side_);
    const auto row = static_cast<int64_t>(index / across % down * side_);
    const auto column = static_cast<int64_t>(index % across * side_);
    return {static_cast<int64_t>(index / across / down), row, column,
            std::min<size_t>(side_, window_.height.output - row),
            std::min<size_t>(side_, window_.width.output - column)};
  }

  size_t OutputOffset(const Tile& tile, size_t row, size_t column) const {
    const size_t line = tile.image * window_.height.output + tile.row + row;
    return (line * window_.width.output + tile.column + column) * filters_.outputs;
  }

  Patch PatchOf(const float* x, const Tile& tile) const {
    Patch patch{};
    for (size_t row = 0, point = 0; row < side_ + 2; ++row) {
      for (size_t column = 0; column < side_ + 2; ++column) {
        const int64_t y = window_.height.Source(tile.row, row);
        const int64_t at = window_.width.Source(tile.column, column);
        const bool inside = y >= 0 && y < window_.height.input && at >= 0 && at < window_.width.input;
        patch[point++] = inside ? x + window_.Pixel(tile.image, 0, y, at) * filters_.inputs() : padding_.data();
      }
    }
    return patch;
  }

  template <class T>
  std::array<T, 9> WindowIn(const std::array<T, kLargestPatch>& patch, size_t row, size_t column) const {
    std::array<T, 9> taps{};
    for (size_t tap = 0; tap < taps.size(); ++tap) taps[tap] = patch[(row + tap / 3) * (side_ + 2) + column + tap % 3];
    return taps;
  }

  bool HasTooMuchContrast(const Patch& patch, const Tile& tile, const float* gains) const {
    const auto peak_of = [&](size_t first, size_t count) {
      return PeakOfPixels(&patch[first], count, gains, filters_.inputs());
    };
    const float least_allowed = peak_of(0, PatchPoints(side_)) / kMostContrast;
    // A shortcut that passes nearly every tile: each window holds one of the four middle pixels, so if those are all
    // large, no window has only small inputs.
    const size_t middle = side_ / 2 * (side_ + 3);
    const std::array middles{middle, middle + 1, middle + side_ + 2, middle + side_ + 3};
    if (std::ranges::all_of(middles, [&](size_t point) { return peak_of(point, 1) >= least_allowed; })) return false;

    std::array<float, kLargestPatch> peaks{};
    for (size_t point = 0; point < PatchPoints(side_); ++point) peaks[point] = peak_of(point, 1);
    for (size_t row = 0; row < tile.rows; ++row) {
      for (size_t column = 0; column < tile.columns; ++column) {
        // One large pixel is not enough, since its weight may be zero.
        const auto is_large = [&](float peak) { return peak >= least_allowed; };
        if (std::ranges::count_if(WindowIn(peaks, row, column), is_large) < 2) return true;
      }
    }
    return false;
  }

  void RunBlock(ThreadPool pool, const Team& team, const ConvOperands& operands, size_t first, size_t count,
                float* patches) const {
    const size_t points = PatchPoints(side_);
    const size_t inputs = filters_.inputs();
    const size_t outputs = filters_.outputs;
    float* const products = patches + points * input_stride_;
    std::array<bool, kBlockTiles> is_at_risk{};

    team.ForEach(pool, count, [&](size_t i, size_t /*member*/) {
      const Tile tile = TileAt(first + i);
      const Patch patch = PatchOf(operands.x, tile);
      TransformPatch(side_, patch.data(), inputs, patches + i * inputs, input_stride_);
      is_at_risk[i] = HasTooMuchContrast(patch, tile, operands.gains);
    });
    const std::span risks = std::span(is_at_risk).first(count);
    if (std::ranges::contains(risks, false)) {
      team.ForEach(pool, points, [&](size_t point, size_t /*member*/) {
        RunGemm({.rows = count,
                 .columns = outputs,
                 .depth = inputs,
                 .a = patches + point * input_stride_,
                 .a_stride = inputs,
                 .packed_b = operands.packed + point * filter_stride_,
                 .c = products + point * output_stride_,
                 .c_stride = outputs,
                 .next_packed_b = operands.packed + (point + 1) % points * filter_stride_});
      });
      team.ForEach(pool, count, [&](size_t i, size_t /*member*/) {
        if (!is_at_risk[i]) is_at_risk[i] = !WriteTile(operands, TileAt(first + i), products + i * outputs);
      });
    }
    if (std::ranges::contains(risks, true)) RunDirectly(pool, team, operands, first, risks, patches, products);
  }

  // False if a sum was not finite. The transforms spread such a value over the tile, so it is then wrong.
  bool WriteTile(const ConvOperands& operands, const Tile& tile, const float* products) const {
    const Destination to = operands.to.Skip(OutputOffset(tile, 0, 0));
    const size_t row_stride = window_.width.output * filters_.outputs;
    const bool is_finite = TransformProducts(side_, products, output_stride_,
                                             {.rows = tile.rows,
                                              .columns = tile.columns,
                                              .channels = filters_.outputs,
                                              .row_stride = row_stride,
                                              .y = to.y,
                                              .addend = to.addend,
                                              .bias = operands.bias,
                                              .low = to.activation.low(),
                                              .high = to.activation.high()});
    for (size_t row = 0; row < tile.rows && !to.activation.is_clamp(); ++row) {
      Activate(to.activation, to.y + row * row_stride, to.y + row * row_stride, tile.columns * filters_.outputs);
    }
    return is_finite;
  }

  // The block's transformed inputs and products are used up, so their memory is the scratch.
  void RunDirectly(ThreadPool pool, const Team& team, const ConvOperands& operands, size_t first,
                   std::span<const bool> is_at_risk, float* patches, float* products) const {
    std::array<DirectPixel, 64> pixels;
    const size_t at_once = std::min(pixels.size(), DirectPixelsAtOnce(PatchPoints(side_) * DivideUp(tiles_, blocks_)));
    size_t held = 0;
    const auto flush = [&] {
      ConvolveDirectly(pool, team, filters_, operands, {pixels.data(), std::exchange(held, 0)}, patches, products);
    };
    for (size_t i = 0; i < is_at_risk.size(); ++i) {
      if (!is_at_risk[i]) continue;
      const Tile tile = TileAt(first + i);
      const Patch patch = PatchOf(operands.x, tile);
      for (size_t row = 0; row < tile.rows; ++row) {
        for (size_t column = 0; column < tile.columns; ++column) {
          std::ranges::copy(WindowIn(patch, row, column), pixels[held].taps.begin());
          pixels[held].offset = OutputOffset(tile, row, column);
          if (++held == at_once) flush();
        }
      }
    }
    if (held > 0) flush();
  }

  FilterShape filters_;
  Window window_;
  size_t side_;
  size_t tiles_;
  Team team_;
  bool shares_blocks_;
  size_t blocks_;
  size_t input_stride_;
  size_t output_stride_;
  size_t block_size_;
  bool transforms_at_launch_;
  size_t filter_stride_;
  std::vector<float> padding_;
};

bool IsDenseThree(const WindowAxis& axis) { return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1; }

}  // namespace

std::unique_ptr<ConvAlgorithm> MakeWinogradConv(const ConvShape& shape, Encoding encoding, size_t threads,
                                                bool stores_transformed) {
  const Window& window = shape.window;
  const bool is_flat =
      window.depth.input == 1 && window.depth.output == 1 && window.depth.kernel == 1 && window.depth.pad_begin == 0;
  if (!is_flat || !IsDenseThree(window.height) || !IsDenseThree(window.width)) return nullptr;
  const auto multiplications = [&](size_t side) { return CountTiles(window, side) * PatchPoints(side); };
  const size_t side = CountTiles(window, 4) >= kFewestTiles && multiplications(4) < multiplications(2) ? 4 : 2;
  if (CountTiles(window, side) < kFewestTiles) return nullptr;
  // Winograd's transforms magnify errors too much to run in bfloat16. They save at most about a factor of `side`, which
  // im2col in a faster encoding may match.
  if (KernelFor(encoding).gain >= side) return nullptr;
  return std::make_unique<Winograd>(shape, side, threads, stores_transformed);
}

}  // namespace mortise::aicore
