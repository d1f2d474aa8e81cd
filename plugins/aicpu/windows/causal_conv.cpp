// A depthwise convolution along time, which carries the end of its input over to the next run.
#include <algorithm>
#include <vector>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "common/parallel.hpp"
#include "elementwise/activations.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {

void CausalConvWithState(const KernelContext& context) {
  const bool has_silu = ChoiceIndex(context.node(), "activation", {"none", "silu", "swish"}) > 0;
  const Value input = context.Input(0);
  ExpectRank(input, "the input", 3);
  ExpectRank(context.Input(1), "weight", 3);
  const int64_t channels = input.dim(1);
  const int64_t length = input.dim(2);
  const int64_t taps = context.Input(1).dim(2);
  ExpectPositive(taps, "the kernel's size");
  const int64_t dilation = context.node().IntAttr("dilation", 1);
  ExpectPositive(dilation, "dilation");
  const int64_t carried = Product(Ints{taps - 1, dilation});
  const Ints state_dims = WithDim(input.dims(), 2, carried);
  ExpectDims(context.Input(1), "weight", {channels, 1, taps});
  ExpectSize(context.Input(2), "bias", channels);
  ExpectDims(context.Input(3), "past_state", state_dims);

  const Elements<float> x(input);
  const Elements<float> weights(context.Input(1));
  const Elements<float> bias(context.Input(2));
  const Elements<float> past(context.Input(3));
  const OutputElements<float> y(context.Output(0, input.dims()));
  const OutputElements<float> present(context.Output(1, state_dims));
  ParallelFor(context.pool(), input.dim(0) * channels, length * taps, [&](int64_t row) {
    std::vector<float> history(carried + length);
    if (!past.empty()) std::copy_n(past.data() + row * carried, carried, history.begin());
    std::copy_n(x.data() + row * length, length, history.begin() + carried);
    if (!present.empty()) std::copy_n(history.begin() + length, carried, present.data() + row * carried);

    const float* filter = weights.data() + row % channels * taps;
    const float offset = bias.empty() ? 0 : bias[row % channels];
    for (int64_t time = 0; time < length; ++time) {
      float sum = offset;
      for (int64_t tap = 0; tap < taps; ++tap) sum += filter[tap] * history[time + tap * dilation];
      y[row * length + time] = has_silu ? sum * activation::Sigmoid(sum) : sum;
    }
  });
}

}  // namespace mortise::aicpu
