// A quantised convolution as an indirect GEMM: the microkernel reads each window where it lies, with no im2col.
#include <algorithm>
#include <array>

#include "int8/algorithm.hpp"
#include "int8/staging.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

class DenseInt8 final : public Int8Algorithm {
 public:
  explicit DenseInt8(const Int8Problem& problem)
      : shape_(problem.shape),
        window_(problem.window),
        image_(problem),
        team_(problem.threads, std::max(window_.pixels(), kElementWork) * shape_.total_filters() *
                                   (CountWords(Encoding::kInt8, shape_.channels * shape_.taps()) + kElementWork)) {}

  size_t workspace_size() const override {
    size_t size = 0;
    for (const Microkernel& kernel : Microkernels()) {
      if (!shape_.Suits(kernel)) continue;
      size = std::max(size, image_.SizeFor(kernel));
      // With a shift, any weights fit a kernel that takes every byte. So no later one is chosen.
      if (kernel.int8.highest_weight - kernel.int8.lowest_weight >= UINT8_MAX) break;
    }
    return size;
  }

  void Load(const Int8Filters& filters) override {
    filters_ = filters;
    const Microkernel& kernel = *filters.kernel;
    for (size_t tap = 0; tap < shape_.taps(); tap += shape_.run_taps) {
      const size_t row = tap / shape_.width;
      const size_t offset = image_.Offset(0, row / window_.height.kernel * window_.depth.dilation,
                                          row % window_.height.kernel * window_.height.dilation,
                                          tap % shape_.width * window_.width.dilation);
      runs_.push_back(offset * kernel.term_size());
    }
    group_panels_ = DivideUp(shape_.filters, kernel.nr);
    filter_size_ = shape_.PackedTerms(kernel) * kernel.term_size();

    // Threads share out the pixels or the filters, so that what they all read is the smaller.
    const size_t pixels = window_.pixels();
    size_t limit = std::clamp(kBlockSize / (shape_.channels * kernel.term_size()), kFewestPixels, kMostPixels);
    if (pixels > shape_.total_filters()) limit = std::min(limit, DivideUp(pixels, team_.pieces()));
    block_pixels_ = std::min(EvenShare(pixels, limit, kernel.mr), kMostPixels);
    blocks_ = DivideUp(pixels, block_pixels_);
    parts_ = std::min(DivideUp(team_.pieces(), blocks_), shape_.groups * group_panels_);
  }

  void Run(ThreadPool pool, const Int8Operands& operands) const override {
    const uint8_t* const image = image_.Stage(pool, *filters_.kernel, operands);
    const size_t panels = shape_.groups * group_panels_;
    team_.ForEach(pool, parts_ * blocks_, [&](size_t item, size_t /*member*/) {
      const size_t part = item / blocks_;
      RunBlock(operands, image, item % blocks_ * block_pixels_, panels * part / parts_, panels * (part + 1) / parts_);
    });
  }

 private:
  // The input of a block of pixels stays in the second-level cache while the panels stream past it.
  static constexpr size_t kBlockSize = 256 << 10;
  static constexpr size_t kFewestPixels = 48;
  static constexpr size_t kMostPixels = 240;

  // Panels are counted over all groups.
  size_t FirstFilter(size_t panel) const {
    return panel / group_panels_ * shape_.filters + panel % group_panels_ * filters_.kernel->nr;
  }
  const uint8_t* PanelAt(size_t panel) const {
    const Microkernel& kernel = *filters_.kernel;
    const size_t column = panel / group_panels_ * shape_.PackedColumns(kernel) + panel % group_panels_ * kernel.nr;
    return filters_.panels + column * filter_size_;
  }

  size_t window_step() const { return image_.Offset(0, 0, 0, window_.width.stride) * filters_.kernel->term_size(); }

  void FindWindows(const uint8_t* image, size_t first_pixel, std::span<const uint8_t*> windows) const {
    const size_t term_size = filters_.kernel->term_size();
    const size_t width = window_.width.output;
    const size_t step = window_step();
    auto next = windows.begin();
    for (size_t line = first_pixel / width, x = first_pixel % width; next != windows.end(); ++line, x = 0) {
      const size_t plane = line / window_.height.output;
      const size_t start =
          image_.Offset(plane / window_.depth.output, plane % window_.depth.output * window_.depth.stride,
                        line % window_.height.output * window_.height.stride, 0);
      for (; x < width && next != windows.end(); ++x) *next++ = image + start * term_size + x * step;
    }
  }

  void RunBlock(const Int8Operands& operands, const uint8_t* image, size_t first_pixel, size_t begin,
                size_t end) const {
    const Microkernel& kernel = *filters_.kernel;
    const size_t pixels = std::min(block_pixels_, window_.pixels() - first_pixel);
    const size_t filters = shape_.total_filters();
    const size_t result_size = operands.requantization.result_size();
    std::array<const uint8_t*, kMostPixels> windows;  // NOLINT(*-member-init)
    std::array<int32_t, kMostPixels> window_sums;     // NOLINT(*-member-init)
    Int8Strip strip{.windows = std::span(windows).first(pixels),
                    .window_step = window_step(),
                    .runs = runs_,
                    .run_size = filter_size_ / runs_.size(),
                    .window_sums = filters_.is_shifted ? window_sums.data() : nullptr,
                    .y_stride = filters * result_size};
    for (size_t panel = begin; panel < end; ++panel) {
      if (panel == begin || panel % group_panels_ == 0) {
        const size_t channel = panel / group_panels_ * shape_.channels;
        FindWindows(image + channel * kernel.term_size(), first_pixel, std::span(windows).first(pixels));
        if (filters_.is_shifted) SumWindows(strip, shape_.run_terms(), window_sums.data());
      }
      const size_t filter = FirstFilter(panel);
      strip.panel = PanelAt(panel);
      strip.next_panel = PanelAt((panel + 1) % (shape_.groups * group_panels_));
      strip.filters = FirstFilter(panel + 1) - filter;
      strip.requantization = operands.requantization.From(filter);
      strip.y = operands.y + (first_pixel * filters + filter) * result_size;
      kernel.int8.run(strip);
    }

    const size_t count = FirstFilter(end) - FirstFilter(begin);
    if (count == filters) return operands.Finish(first_pixel * filters, pixels * filters);
    for (size_t pixel = first_pixel; pixel < first_pixel + pixels; ++pixel) {
      operands.Finish(pixel * filters + FirstFilter(begin), count);
    }
  }

  Int8FilterShape shape_;
  Window window_;
  StagedImage image_;
  Team team_;
  Int8Filters filters_;
  std::vector<size_t> runs_;
  size_t group_panels_ = 0;
  size_t filter_size_ = 0;
  size_t block_pixels_ = 0;
  size_t blocks_ = 0;
  size_t parts_ = 0;
};

}  // namespace

std::unique_ptr<Int8Algorithm> MakeDenseInt8(const Int8Problem& problem) {
  return std::make_unique<DenseInt8>(problem);
}

}  // namespace mortise::aicore
