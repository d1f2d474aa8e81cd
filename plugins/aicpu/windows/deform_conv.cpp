// A convolution in which each tap, at each position, is moved by an offset and weighed by a mask.
#include <algorithm>
#include <vector>

#include "common/elements.hpp"
#include "common/parallel.hpp"
#include "image/taps.hpp"
#include "linalg/matrix.hpp"
#include "mortise/kernel.hpp"
#include "windows/conv.hpp"

namespace mortise::aicpu {
namespace {

// `offsets` has one for each axis, `stride` apart.
Taps MovedTap(const Window& window, int64_t tap, int64_t position, const double* offsets, int64_t stride) {
  const Ints in_kernel = Unravel(tap, window.kernel);
  const Ints in_output = Unravel(position, window.positions);
  Taps taps{{0, 1}};
  for (size_t axis = 0; axis < window.rank(); ++axis, offsets += stride) {
    const int64_t pixel =
        in_output[axis] * window.strides[axis] - window.pads_before[axis] + in_kernel[axis] * window.dilations[axis];
    taps = Cross(taps, Filter().At(static_cast<double>(pixel) + *offsets), window.image[axis]);
  }
  return taps;
}

}  // namespace

void DeformConv(const KernelContext& context) {
  const Value input = context.Input(0);
  const Convolution convolution(context.node(), input, context.Input(1));
  const Window& window = convolution.window();
  const int64_t batch = input.dim(0);
  const int64_t channels = input.dim(1);
  const int64_t filters = context.Input(1).dim(0);
  const int64_t rank = std::ssize(window.image);
  const int64_t taps = Product(window.kernel);
  const int64_t positions = Product(window.positions);
  const int64_t pixels = Product(window.image);
  const int64_t offset_groups = context.node().IntAttr("offset_group", 1);
  if (offset_groups < 1 || channels % offset_groups != 0)
    Fail(channels, " channels do not form ", offset_groups, " offset groups");
  ExpectDims(context.Input(2), "offset", window.OutputDims(batch, offset_groups * taps * rank));
  ExpectDims(context.Input(3), "B", {filters});
  ExpectDims(context.Input(4), "mask", window.OutputDims(batch, offset_groups * taps));

  const Elements<double> x(input);
  const Elements<double> w(context.Input(1));
  const Elements<double> offsets(context.Input(2));
  const Elements<double> bias(context.Input(3));
  const Elements<double> mask(context.Input(4));
  const OutputElements<double> y(context.Output(0, convolution.dims()));
  for (int64_t i = 0; i < y.size(); ++i) y[i] = bias.empty() ? 0 : bias[i / positions % filters];

  std::vector<double> columns(channels * taps * positions);
  const int64_t sharing = channels / offset_groups;
  const int64_t group_filters = filters / convolution.groups();
  const int64_t depth = channels / convolution.groups() * taps;
  for (int64_t image = 0; image < batch; ++image) {
    ParallelFor(context.pool(), offset_groups * taps, sharing * positions, [&](int64_t row) {
      const int64_t field = image * offset_groups * taps + row;
      const int64_t tap = row % taps;
      for (int64_t position = 0; position < positions; ++position) {
        const Taps moved =
            MovedTap(window, tap, position, offsets.data() + field * rank * positions + position, positions);
        const double weight = mask.empty() ? 1 : mask[field * positions + position];
        for (int64_t channel = row / taps * sharing; channel < (row / taps + 1) * sharing; ++channel) {
          columns[(channel * taps + tap) * positions + position] =
              weight * Sample(x.data() + (image * channels + channel) * pixels, moved);
        }
      }
    });
    for (int64_t group = 0; group < convolution.groups(); ++group) {
      MultiplyAdd(context.pool(),
                  Matrix<const double>::RowMajor(w.data() + group * group_filters * depth, group_filters, depth),
                  Matrix<const double>::RowMajor(columns.data() + group * depth * positions, depth, positions),
                  Matrix<double>::RowMajor(y.data() + (image * filters + group * group_filters) * positions,
                                           group_filters, positions));
    }
  }
}

}  // namespace mortise::aicpu
