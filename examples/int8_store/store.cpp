// A store that has only QLinearConv. The host also gives it the convolutions of QDQ models in that form.
#include <algorithm>
#include <cmath>
#include <vector>

#include "mortise/plugin.hpp"
#include "mortise/window.hpp"

namespace {

using namespace mortise;

enum Input : size_t { kX, kXScale, kXZero, kW, kWScale, kWZero, kYScale, kYZero, kBias };

// A scale or a zero point is one number, or one for each filter.
template <class T>
T ParameterOf(const KernelContext& context, Input input, size_t filter = 0) {
  const Span<const T> values = context.Input(input).elements<T>();
  return values[values.size() == 1 ? 0 : filter];
}

Status CheckConv(Node node) {
  const DataType x = node.Input(kX).type();
  const DataType w = node.Input(kW).type();
  const DataType y = node.Output(0).type();
  if (x == DataType::kUint8 && w == DataType::kInt8 && y == DataType::kUint8) return Ok();
  return Refuse("it makes ", y, " of ", x, " and ", w, "; only uint8 with int8 weights is implemented");
}

// Each thread has room for the patch of one pixel.
void PlanConv(StoreSession& session, Node node, const RunningParam& param) {
  const ConvolutionShape shape(node);
  param.SetWorkspace(session.thread_count() * shape.channels * shape.window.tap_count() * sizeof(int16_t));
}

Kernel PrepareConv(const KernelSetup& setup) {
  return [shape = ConvolutionShape(setup.node)](const KernelContext& context) {
    const SlidingWindow& window = shape.window;
    const size_t pixels = window.output_size();
    const size_t plane = window.input_size();
    const size_t taps = window.tap_count();
    const size_t terms = shape.channels * taps;
    const int x_zero = ParameterOf<uint8_t>(context, kXZero);
    const auto y_zero = static_cast<float>(ParameterOf<uint8_t>(context, kYZero));
    context.ParallelFor(shape.batch * shape.groups * pixels, [&](size_t index, size_t worker) {
      const size_t image = index / pixels;  // Of one group.
      // With the zero point taken off, padding is 0.
      int16_t* patch = context.workspace_data<int16_t>() + worker * terms;
      std::fill_n(patch, terms, 0);
      const uint8_t* x = context.Input(kX).data<uint8_t>() + image * shape.channels * plane;
      window.ForEachTap(index % pixels, [&](size_t tap, size_t source) {
        for (size_t c = 0; c < shape.channels; ++c)
          patch[c * taps + tap] = static_cast<int16_t>(x[c * plane + source] - x_zero);
      });

      uint8_t* y = context.Output(0).mutable_data<uint8_t>() + image * shape.filters * pixels + index % pixels;
      for (size_t i = 0; i < shape.filters; ++i) {
        const size_t filter = image % shape.groups * shape.filters + i;
        const int8_t* weights = context.Input(kW).data<int8_t>() + filter * terms;
        const auto w_zero = ParameterOf<int8_t>(context, kWZero, filter);
        int32_t sum = context.Input(kBias) ? context.Input(kBias).data<int32_t>()[filter] : 0;
        for (size_t term = 0; term < terms; ++term) sum += patch[term] * static_cast<int16_t>(weights[term] - w_zero);
        const float scale = ParameterOf<float>(context, kXScale) * ParameterOf<float>(context, kWScale, filter) /
                            ParameterOf<float>(context, kYScale);
        y[i * pixels] =
            static_cast<uint8_t>(std::clamp(std::nearbyint(static_cast<float>(sum) * scale) + y_zero, 0.0F, 255.0F));
      }
    });
  };
}

struct Int8Store final : KernelStore {
  Int8Store()
      : KernelStore({"int8_store"},
                    {Op("QLinearConv", CheckConv, PrepareConv)
                         .Attributes({"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"})
                         .Plan(PlanConv)}) {}
};

}  // namespace

MORTISE_PLUGIN(Int8Store)
