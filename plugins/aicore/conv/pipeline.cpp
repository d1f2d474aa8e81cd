#include "conv/pipeline.hpp"

#include <algorithm>
#include <utility>

namespace mortise::aicore {
namespace {

// Half of the smallest second-level cache in use, which also has to hold the weights.
constexpr size_t kBandFloats = 64 << 10;
// Where two threads' shares of an image meet, both compute the lines that their windows have in common. To bound that
// repeated work, a share must have at least this many lines for each such line.
constexpr size_t kLinesPerSharedLine = 6;

size_t SpanOf(const WindowAxis& axis) { return (axis.kernel - 1) * axis.dilation + 1; }

// The input lines that the output `lines` read, which must lie in one image. Lines are numbered through the whole
// batch, in both the argument and the result.
Range InputLines(const WindowAxis& height, Range lines) {
  const int64_t image = lines.begin / height.output;
  const auto source = [&](int64_t line, int64_t tap, int64_t beyond) {
    const int64_t row = height.Source(line - image * height.output, tap) + beyond;
    return image * height.input + std::clamp<int64_t>(row, 0, height.input);
  };
  return {source(lines.begin, 0, 0), source(lines.end - 1, height.kernel - 1, 1)};
}

}  // namespace

Pipeline::Pipeline(const std::vector<ConvShape>& shapes, Encoding encoding, size_t threads) {
  size_t work = 0;
  for (const ConvShape& shape : shapes) {
    stages_.push_back({shape});
    work += shape.multiply_adds();
  }
  team_ = Team(threads, work);
  band_ = ChooseBand();
  for (Stage& stage : stages_) {
    const size_t helpers = band_ > 0 ? 1 : threads;
    stage.algorithm = stage.shape.filters.is_depthwise() ? MakeDepthwiseConv(stage.shape, helpers)
                                                         : MakeIm2colConv(stage.shape, encoding, helpers);
    share_size_ = std::max(share_size_, RoundUp(stage.algorithm->scratch_size(), kCacheLineFloats));
  }
  for (size_t i = 1; i < stages_.size(); ++i) {
    const size_t lines = band_ > 0 ? LinesNeeded(band_)[i] : stages_[i - 1].shape.window.lines();
    stages_[i].buffer = share_size_;
    share_size_ += RoundUp(lines * stages_[i].input_line_size(), kCacheLineFloats);
  }
}

std::array<size_t, kMostStages> Pipeline::LinesNeeded(size_t band) const {
  std::array<size_t, kMostStages> lines{};
  for (size_t i = stages_.size(); i-- > 0;) {
    const WindowAxis& height = stages_[i].shape.window.height;
    band = lines[i] = std::min<size_t>((std::max<size_t>(band, 1) - 1) * height.stride + SpanOf(height), height.input);
  }
  return lines;
}

size_t Pipeline::ChooseBand() const {
  const Window& last = stages_.back().shape.window;
  const auto floats_for = [&](size_t band) {
    size_t floats = 0;
    for (size_t i = 1; i < stages_.size(); ++i) floats += LinesNeeded(band)[i] * stages_[i].input_line_size();
    return floats;
  };
  if (last.batch * floats_for(last.height.output) <= 2 * kBandFloats * team_.size()) return 0;
  const size_t shared_lines = (LinesNeeded(1)[1] - 1) / stages_[1].shape.window.height.stride;
  if (last.batch % team_.size() != 0 && last.lines() < team_.size() * shared_lines * kLinesPerSharedLine) return 0;
  // A band also has enough pixels to repay reading the weights again.
  size_t band = DivideUp(6 * Float32Kernel().mr, last.width.output);
  while (std::cmp_less(band, last.height.output) && floats_for(band + 1) <= kBandFloats) ++band;
  return EvenShare(last.height.output, band);
}

void Pipeline::Run(ThreadPool pool, Operands operands, float* scratch) const {
  if (band_ > 0) {
    const Window& last = stages_.back().shape.window;
    // Whole images share no lines, so they are worth handing out one by one.
    const size_t shares = last.batch % team_.size() == 0 ? last.batch : team_.size();
    return team_.ForEach(pool, shares, [&](size_t share, size_t member) {
      const auto edge = [&](size_t index) { return static_cast<int64_t>(last.lines() * index / shares); };
      RunShare(operands, {edge(share), edge(share + 1)}, scratch + member * share_size_);
    });
  }
  for (size_t i = 0; i < stages_.size(); ++i) {
    if (i + 1 < stages_.size()) operands[i + 1].x = operands[i].to.y = scratch + stages_[i + 1].buffer;
    operands[i].scratch = scratch;
    stages_[i].algorithm->Run(pool, operands[i]);
  }
}

void Pipeline::RunShare(const Operands& operands, Range lines, float* scratch) const {
  const size_t last = stages_.size() - 1;
  const auto& [filters, window] = stages_[last].shape;
  Held held{};
  for (int64_t begin = lines.begin, end = 0; begin < lines.end; begin = end) {
    const int64_t image_end = (begin / window.height.output + 1) * window.height.output;
    end = std::min({begin + static_cast<int64_t>(band_), image_end, lines.end});
    Produce(last, {begin, end}, operands[last].to.Skip(begin * window.width.output * filters.outputs), operands,
            scratch, held);
  }
}

void Pipeline::Produce(size_t index, Range lines, const Destination& to, const Operands& operands, float* scratch,
                       Held& held) const {
  const Stage& stage = stages_[index];
  ConvOperands own = operands[index];
  if (index > 0) {
    float* const buffer = scratch + stage.buffer;
    const size_t line_size = stage.input_line_size();
    const Range needed = InputLines(stage.shape.window.height, lines);
    const Range before = std::exchange(held[index], needed);
    const int64_t kept = std::max<int64_t>(before.end - needed.begin, 0);
    if (kept > 0) std::shift_left(buffer, buffer + before.size() * line_size, (before.size() - kept) * line_size);
    if (kept < needed.size()) {
      const Destination rest{buffer + kept * line_size, nullptr, operands[index - 1].to.activation};
      Produce(index - 1, {needed.begin + kept, needed.end}, rest, operands, scratch, held);
    }
    own.x = buffer;
    own.first_pixel = needed.begin * stage.shape.window.width.input;
  }
  own.to = to;
  own.scratch = scratch;
  stage.algorithm->RunLines(own, lines);
}

}  // namespace mortise::aicore
