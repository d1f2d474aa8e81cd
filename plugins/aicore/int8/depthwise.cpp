// A quantised depthwise convolution. For each line of the output, the rows that its windows span are interleaved into
// strips of words, which the microkernel slides along.
#include <algorithm>
#include <array>

#include "int8/algorithm.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

class DepthwiseInt8 final : public Int8Algorithm {
 public:
  explicit DepthwiseInt8(const Int8Problem& problem)
      : shape_(problem.shape),
        window_(problem.window),
        channels_(shape_.groups),
        row_size_(window_.width.input * channels_),
        strip_words_(PaddedExtent(window_.width) * channels_),
        strip_size_(RoundUp(strip_words_ + kInt8Slack, kCacheLineFloats) * sizeof(int32_t)),
        member_size_(CountWords(Encoding::kInt16, shape_.rows) * strip_size_ + RoundUp(row_size_, kInt8Slack)),
        team_(problem.threads, window_.pixels() * channels_ * (shape_.taps() / 2 + kElementWork)) {}

  size_t workspace_size() const override { return team_.size() * member_size_; }

  void Load(const Int8Filters& filters) override {
    filters_ = filters;
    strips_ = CountWords(filters.kernel->encoding, shape_.rows);
    for (size_t strip = 0; strip < strips_; ++strip) {
      for (size_t x = 0; x < shape_.width; ++x) {
        taps_.push_back(strip * strip_size_ + x * window_.width.dilation * channels_ * sizeof(int32_t));
      }
    }
  }

  void Run(ThreadPool pool, const Int8Operands& operands) const override {
    const size_t line_size = window_.width.output * channels_;
    team_.ForRanges(pool, window_.lines(), [&](size_t begin, size_t end, size_t member) {
      uint8_t* const words = operands.workspace + member * member_size_;
      uint8_t* const padding = words + strips_ * strip_size_;
      std::fill_n(padding, row_size_, static_cast<uint8_t>(operands.requantization.x_zero ^ operands.flip));
      Int8DepthwiseLine line{.words = words,
                             .taps = taps_,
                             .window_stride = window_.width.stride * channels_ * sizeof(int32_t),
                             .pixels = static_cast<size_t>(window_.width.output),
                             .channels = channels_,
                             .panels = filters_.panels,
                             .requantization = operands.requantization};
      for (size_t index = begin; index < end; ++index) {
        for (size_t strip = 0; strip < strips_; ++strip) FillStrip(operands, padding, index, strip, words);
        line.y = operands.y + index * line_size * operands.requantization.result_size();
        filters_.kernel->int8.run_depthwise(line);
        operands.Finish(index * line_size, line_size);
      }
    });
  }

 private:
  // The input that one row of a line's windows reads. Null on padding, and past the window's last row.
  const uint8_t* RowOf(const uint8_t* x, int64_t line, int64_t row) const {
    const int64_t plane = line / window_.height.output;
    const int64_t y = window_.height.Source(line % window_.height.output, row % window_.height.kernel);
    const int64_t z = window_.depth.Source(plane % window_.depth.output, row / window_.height.kernel);
    if (std::cmp_greater_equal(row, shape_.rows)) return nullptr;
    if (y < 0 || y >= window_.height.input || z < 0 || z >= window_.depth.input) return nullptr;
    return x + window_.Pixel(plane / window_.depth.output, z, y, 0) * channels_;
  }

  void FillStrip(const Int8Operands& operands, const uint8_t* padding, size_t line, size_t strip,
                 uint8_t* words) const {
    const size_t terms = TermsPerWord(filters_.kernel->encoding);
    std::array<const uint8_t*, sizeof(int32_t)> rows{};
    for (size_t i = 0; i < terms; ++i) {
      const uint8_t* const row = RowOf(operands.x, static_cast<int64_t>(line), static_cast<int64_t>(strip * terms + i));
      rows[i] = row != nullptr ? row : padding;
    }
    words += strip * strip_size_;
    const size_t left = window_.width.pad_begin * channels_;
    filters_.kernel->int8.interleave(rows.data(), operands.flip, row_size_, words + left * sizeof(int32_t));
    // The right side comes last, since interleaving may have written over it.
    operands.Pad(*filters_.kernel, words, words + left * sizeof(int32_t));
    operands.Pad(*filters_.kernel, words + (left + row_size_) * sizeof(int32_t),
                 words + strip_words_ * sizeof(int32_t));
  }

  Int8FilterShape shape_;
  Window window_;
  size_t channels_;
  size_t row_size_;
  size_t strip_words_;
  size_t strip_size_;
  size_t member_size_;
  Team team_;
  Int8Filters filters_;
  size_t strips_ = 0;
  std::vector<size_t> taps_;
};

}  // namespace

std::unique_ptr<Int8Algorithm> MakeDepthwiseInt8(const Int8Problem& problem) {
  return std::make_unique<DepthwiseInt8>(problem);
}

}  // namespace mortise::aicore
