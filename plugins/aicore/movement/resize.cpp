// Resize and Upsample. In storage order, the last axis that changes runs along a line, and the axes after it are a
// pixel's channels. Input lines are resampled first, and each output line is a blend of a few of those.
#include <algorithm>
#include <array>

#include "layout.hpp"
#include "movement/operands.hpp"
#include "movement/sampling.hpp"
#include "simd/movement.hpp"
#include "table.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

// Enough for a cubic in three dimensions.
constexpr size_t kMostLineTaps = kMostPixelTaps * kMostPixelTaps;

// Two axes as one.
AxisTaps Flatten(const AxisTaps& outer, const AxisTaps& inner) {
  AxisTaps both{outer.input_size * inner.input_size, false, outer.taps * inner.taps, {}, {}};
  if (both.taps > kMostLineTaps) ThrowIfFailed(Refuse("it interpolates along more axes than are implemented"));
  for (size_t a = 0; a < outer.sources.size(); a += outer.taps) {
    for (size_t b = 0; b < inner.sources.size(); b += inner.taps) {
      for (size_t tap = 0; tap < both.taps; ++tap) {
        const size_t i = a + tap / inner.taps;
        const size_t j = b + tap % inner.taps;
        both.sources.push_back(outer.sources[i] * inner.input_size + inner.sources[j]);
        both.weights.push_back(outer.weights[i] * inner.weights[j]);
      }
    }
  }
  return both;
}

// An enlarged image that must end up as ND is better converted before it grows. A task is not told who reads its
// output, but a number of channels that no hidden layer would have suggests colours, or the scores of classes.
int32_t ResizeFormatOf(Node node) {
  const Value x = node.Input(0);
  const Value y = node.Output(0);
  if (x.format() != kNhwc || y.size() <= x.size()) return x.format();
  return x.dim(1) % 4 != 0 ? kNd : kNhwc;
}

// The tables of a LineFilter.
class LineTables {
 public:
  LineTables() = default;
  LineTables(const AxisTaps& axis, size_t channels) {
    const size_t lanes = VectorWidth();
    const size_t pixels = axis.pixels();
    if (axis.input_size > INT32_MAX) ThrowIfFailed(Refuse("an axis of ", axis.input_size, " pixels is too long"));
    shape_ = {axis.taps, pixels, channels, axis.input_size * channels, RoundUp(pixels, lanes), {}, {}, {}};
    for (size_t tap = 0; tap < axis.taps; ++tap) {
      for (size_t pixel = 0; pixel < shape_.stride; ++pixel) {
        const size_t entry = std::min(pixel, pixels - 1) * axis.taps + tap;
        sources_.push_back(static_cast<int32_t>(axis.sources[entry]));
        weights_.push_back(axis.weights[entry]);
      }
    }
    for (size_t i = 0; i < sources_.size(); i += lanes) {
      const auto [least, most] = std::ranges::minmax(Span(&sources_[i], lanes));
      windows_.push_back(static_cast<size_t>(most - least) < lanes ? least : -1);
    }
  }

  LineFilter filter() const {
    LineFilter filter = shape_;
    filter.sources = sources_.data();
    filter.weights = weights_.data();
    filter.windows = windows_.data();
    return filter;
  }

 private:
  LineFilter shape_{};
  std::vector<int32_t> sources_;
  std::vector<float> weights_;
  std::vector<int32_t> windows_;
};

class Resize final : public Operation {
 public:
  Resize(Node node, const Settings& settings)
      : format_(ResizeFormatOf(node)),
        element_size_(ElementSize(node.Input(0))),
        team_(settings.threads, node.Output(0).size() * kElementWork) {
    const std::vector<AxisTaps> axes = TapsOfAxes(node);
    std::vector<size_t> order = StorageOrder(axes.size(), format_);
    size_t channels = 1;
    for (; !order.empty() && axes[order.back()].is_unchanged; order.pop_back()) {
      channels *= axes[order.back()].input_size;
    }
    is_view_ = order.empty();
    if (is_view_) return;
    along_ = LineTables(axes[order.back()], channels);
    line_size_ = axes[order.back()].pixels() * channels;
    order.pop_back();
    auto axis = order.begin();
    for (; axis != order.end() && axes[*axis].is_unchanged; ++axis) planes_ *= axes[*axis].input_size;
    for (; axis != order.end(); ++axis) across_ = Flatten(across_, axes[*axis]);
  }

  void Plan(const RunningParam& param) const override {
    param.input(0).format = param.output(0).format = format_;
    if (is_view_) param.View(0, 0);
    if (across_.taps > 1) param.SetWorkspace(team_.size() * across_.taps * slot_size() * sizeof(float));
  }

  void Run(const KernelContext& context) const override {
    team_.ForRanges(context.pool(), planes_ * across_.pixels(), [&](size_t begin, size_t end, size_t member) {
      if (across_.taps == 1) return PickLines(context, begin, end);
      InterpolateLines(context, begin, end, context.workspace_data<float>() + member * across_.taps * slot_size());
    });
  }

 private:
  size_t slot_size() const { return RoundUp(line_size_, kCacheLineFloats); }

  void PickLines(const KernelContext& context, size_t begin, size_t end) const {
    const LineFilter filter = along_.filter();
    const bool is_vectorised = element_size_ == sizeof(float) && (filter.taps > 1 || filter.channels == 1);
    const size_t pixel_bytes = filter.channels * element_size_;
    const size_t line_bytes = line_size_ * element_size_;
    const size_t lines = across_.pixels();
    for (size_t line = begin, previous = SIZE_MAX; line < end; ++line) {
      const size_t source = line / lines * across_.input_size + across_.sources[line % lines];
      std::byte* to = OutputBytes(context) + line * line_bytes;
      if (std::exchange(previous, source) == source) {
        CopyRows(to - line_bytes, 0, to, 0, 1, line_bytes);
      } else if (is_vectorised) {
        ResampleLine(filter, InputData(context, 0) + source * filter.source_size,
                     OutputData(context) + line * line_size_);
      } else {
        const std::byte* from = InputBytes(context) + source * filter.source_size * element_size_;
        for (size_t i = 0; i < filter.pixels; ++i) {
          CopyElements(from + filter.sources[i] * pixel_bytes, to + i * pixel_bytes, pixel_bytes);
        }
      }
    }
  }

  // Neighbouring output lines blend mostly the same input lines, so `slots` keeps those that were resampled last.
  void InterpolateLines(const KernelContext& context, size_t begin, size_t end, float* slots) const {
    const LineFilter filter = along_.filter();
    const float* x = InputData(context, 0);
    float* y = OutputData(context);
    const size_t taps = across_.taps;
    const size_t lines = across_.pixels();
    std::array<size_t, kMostLineTaps> held{};
    held.fill(SIZE_MAX);
    std::array<size_t, kMostLineTaps> wanted{};
    std::array<const float*, kMostLineTaps> resampled{};
    const auto is_spare = [&](size_t source) { return !std::ranges::contains(Span(wanted.data(), taps), source); };
    for (size_t line = begin; line < end; ++line) {
      const size_t entry = line % lines * taps;
      const size_t plane = line / lines * across_.input_size;
      for (size_t tap = 0; tap < taps; ++tap) wanted[tap] = plane + across_.sources[entry + tap];
      for (size_t tap = 0; tap < taps; ++tap) {
        size_t slot = std::find(held.begin(), held.begin() + taps, wanted[tap]) - held.begin();
        if (slot == taps) {
          slot = std::ranges::find_if(held, is_spare) - held.begin();
          held[slot] = wanted[tap];
          ResampleLine(filter, x + wanted[tap] * filter.source_size, slots + slot * slot_size());
        }
        resampled[tap] = slots + slot * slot_size();
      }
      BlendLines(resampled.data(), &across_.weights[entry], taps, y + line * line_size_, line_size_);
    }
  }

  int32_t format_;
  size_t element_size_;
  bool is_view_;
  // The leading axes that do not change, those from there to the line, and the line.
  size_t planes_ = 1;
  AxisTaps across_{1, true, 1, {0}, {1}};
  LineTables along_;
  size_t line_size_ = 0;  // Of the output, in elements.
  Team team_;
};

Status CheckResize(Node node) {
  if (Status status = CheckMovable(node); !status.ok()) return status;
  if (node.Input(0).type() != DataType::kFloat32 && !IsNearest(node)) {
    return Refuse("it interpolates ", node.Input(0).type(), "; only mode 'nearest' is implemented for that");
  }
  return CheckSampling(node);
}

const Registration kResizeRows([](Table& table) {
  // extrapolation_value concerns only tf_crop_and_resize.
  table.Add({.type = "Resize",
             .since = 10,
             .make = Make<Resize>,
             .attributes = {"antialias", "axes", "coordinate_transformation_mode", "cubic_coeff_a", "exclude_outside",
                            "extrapolation_value", "keep_aspect_ratio_policy", "mode", "nearest_mode"},
             .check = CheckResize,
             .checks_types = true});
  table.Add({.type = "Upsample",
             .since = 7,
             .make = Make<Resize>,
             .attributes = {"mode", "scales"},
             .check = CheckResize,
             .checks_types = true});
});

}  // namespace
}  // namespace mortise::aicore
