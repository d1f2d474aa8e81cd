// LRN. It works in the format that its input arrives in.
#include "simd/response_norm.hpp"

#include <algorithm>

#include "layout.hpp"
#include "table.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

class LocalResponseNorm final : public Operation {
 public:
  LocalResponseNorm(Node node, const Settings& settings)
      : norm_{node.FloatAttr("bias"), node.FloatAttr("alpha") / static_cast<float>(node.IntAttr("size")),
              node.FloatAttr("beta")},
        format_(node.Input(0).format()),
        size_(node.Input(0).size()),
        channels_(node.Input(0).dim(1)),
        plane_size_(format_ == kNhwc ? 1 : ElementCount(node.Input(0).dims().subspan(2))),
        before_(std::min<size_t>((node.IntAttr("size") - 1) / 2, channels_ - 1)),
        after_(std::min<size_t>(node.IntAttr("size") / 2, channels_ - 1)),
        team_(settings.threads, size_ * (window_size() + 2 * kElementWork)) {}

  void Plan(const RunningParam& param) const override {
    param.input(0).format = param.output(0).format = format_;
    if (!is_channels_last()) return;
    param.InPlace(0, 0);
    param.SetWorkspace(team_.size() * padded_size() * sizeof(float));
  }

  void Run(const KernelContext& context) const override {
    const float* const x = InputData(context, 0);
    float* const y = OutputData(context);
    const size_t count = size_ / (is_channels_last() ? channels_ : plane_size_);
    team_.ForRanges(context.pool(), count, [&](size_t begin, size_t end, size_t member) {
      if (!is_channels_last()) return RunPlanes(x, y, begin, end);
      RunPixels(x, y, begin, end, context.workspace_data<float>() + member * padded_size());
    });
  }

 private:
  bool is_channels_last() const { return plane_size_ == 1; }
  size_t window_size() const { return before_ + 1 + after_; }
  size_t padded_size() const { return RoundUp(before_ + channels_ + after_, kCacheLineFloats); }

  void RunPlanes(const float* x, float* y, size_t begin, size_t end) const {
    for (size_t plane = begin; plane < end; ++plane) {
      const size_t channel = plane % channels_;
      const size_t first = plane - std::min(before_, channel);
      const size_t last = plane + std::min(after_, channels_ - 1 - channel);
      NormalizeResponses(norm_, x + plane * plane_size_, {x + first * plane_size_, last + 1 - first, plane_size_},
                         y + plane * plane_size_, plane_size_);
    }
  }

  // Each pixel is copied between zeros, so that all its channels have whole windows.
  void RunPixels(const float* x, float* y, size_t begin, size_t end, float* padded) const {
    std::fill_n(padded, padded_size(), 0.0F);
    for (size_t pixel = begin; pixel < end; ++pixel) {
      std::copy_n(x + pixel * channels_, channels_, padded + before_);
      NormalizeResponses(norm_, padded + before_, {padded, window_size(), 1}, y + pixel * channels_, channels_);
    }
  }

  ResponseNorm norm_;
  int32_t format_;
  size_t size_;
  size_t channels_;
  size_t plane_size_;  // The distance between two channels of a pixel.
  size_t before_;      // How many channels a window has on each side of its own.
  size_t after_;
  Team team_;
};

Status CheckResponseNorm(Node node) {
  if (const int rank = node.Input(0).rank(); rank == 0 || rank == 1)
    return Refuse("the input has rank ", rank, "; wanted at least 2");
  if (const int64_t size = node.IntAttr("size"); size < 1) return Refuse("size is ", size, "; wanted at least 1");
  return Ok();
}

std::unique_ptr<Operation> MakeResponseNorm(Node node, const Settings& settings) {
  ThrowIfFailed(CheckResponseNorm(node));  // Now that the rank is known.
  return Make<LocalResponseNorm>(node, settings);
}

const Registration kResponseNormRows([](Table& table) {
  table.Add({.type = "LRN",
             .since = 1,
             .make = MakeResponseNorm,
             .attributes = {"alpha", "beta", "bias", "size"},
             .check = CheckResponseNorm});
});

}  // namespace
}  // namespace mortise::aicore
