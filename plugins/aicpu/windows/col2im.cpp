// ConvTranspose, Col2Im and MaxUnpool. Each reverses a sliding window: it spreads the values at a window's positions
// back over the image.
#include <algorithm>
#include <vector>

#include "common/attributes.hpp"
#include "common/cells.hpp"
#include "common/elements.hpp"
#include "common/parallel.hpp"
#include "linalg/matrix.hpp"
#include "mortise/kernel.hpp"
#include "windows/conv.hpp"

namespace mortise::aicpu {
namespace {

// Adds one channel's columns, a row for each tap, onto the pixels that they lie over.
template <class T>
void Col2imChannel(const Window& window, const T* columns, T* image) {
  const int64_t positions = Product(window.positions);
  for (int64_t tap = 0, taps = Product(window.kernel); tap < taps; ++tap) {
    window.ForEachRun(tap, 0, positions, [&](const Run& run) {
      for (int64_t i = 0; i < run.count; ++i)
        image[run.pixel + i * run.step] += columns[tap * positions + run.position + i];
    });
  }
}

// ConvTranspose's window. The input's spatial shape gives its `positions`, and the output is the image that it covers
// from those positions, less the pads.
Window CoveringWindow(Node node, Dims positions, Dims kernel) {
  Window window(node, positions, kernel);
  window.positions = positions;
  const Ints extra = PerAxis(node, "output_padding", window.rank(), 0);
  const Dims stated = node.IntsAttr("output_shape");
  if (!stated.empty() && stated.size() < window.rank())
    Fail("output_shape is ", stated, "; wanted ", window.rank(), " values");
  const AutoPad auto_pad = AutoPadOf(node);
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    const int64_t covered = (positions[axis] - 1) * window.strides[axis] + window.Reach(axis) + extra[axis];
    int64_t& size = window.image[axis];
    if (stated.empty() && auto_pad != AutoPad::kSameUpper && auto_pad != AutoPad::kSameLower) {
      size = covered - window.pads_before[axis] - window.pads_after[axis];
    } else {
      const int64_t same = std::min(positions[axis] * window.strides[axis], covered);
      size = stated.empty() ? same : stated[stated.size() - window.rank() + axis];
      const int64_t total = std::max<int64_t>(covered - size, 0);
      window.pads_before[axis] = auto_pad == AutoPad::kSameUpper ? total / 2 : total - total / 2;
    }
    if (size < 0) Fail("axis ", axis + 2, " of the output would have size ", size);
  }
  return window;
}

Ints ImageDims(int64_t batch, int64_t channels, const Window& window) {
  Ints dims{batch, channels};
  dims.Append(window.image);
  return dims;
}

}  // namespace

void ConvTranspose(const KernelContext& context) {
  const Value input = context.Input(0);
  const Value weights = context.Input(1);
  const Dims kernel = KernelDims(context.node(), input, weights);
  const Window window = CoveringWindow(context.node(), input.dims().subspan(2), kernel);
  const int64_t groups = context.node().IntAttr("group");
  if (groups < 1 || input.dim(1) != weights.dim(0) || input.dim(1) % groups != 0) {
    Fail("W of shape ", weights.dims(), " in ", groups, " groups does not fit X of shape ", input.dims());
  }
  const int64_t channels = input.dim(1) / groups;
  const int64_t filters = weights.dim(1);
  const int64_t taps = Product(kernel);
  const int64_t positions = Product(window.positions);
  const int64_t pixels = Product(window.image);
  ExpectDims(context.Input(2), "B", {groups * filters});

  DispatchFloat(input.type(), [&]<class T> {
    const Elements<T> x(input);
    const Elements<T> w(weights);
    const Elements<T> bias(context.Input(2));
    const OutputElements<T> y(context.Output(0, ImageDims(input.dim(0), groups * filters, window)));
    std::vector<T> columns(filters * taps * positions);
    for (int64_t slab = 0; slab < input.dim(0) * groups; ++slab) {
      const int64_t group = slab % groups;
      std::ranges::fill(columns, T{0});
      MultiplyAdd(context.pool(),
                  Matrix<const T>::RowMajor(w.data() + group * channels * filters * taps, channels, filters * taps)
                      .Transposed(),
                  Matrix<const T>::RowMajor(x.data() + slab * channels * positions, channels, positions),
                  Matrix<T>::RowMajor(columns.data(), filters * taps, positions));
      ParallelFor(context.pool(), filters, taps * positions, [&](int64_t filter) {
        T* image = y.data() + (slab * filters + filter) * pixels;
        std::fill_n(image, pixels, bias.empty() ? T{0} : bias[group * filters + filter]);
        Col2imChannel(window, columns.data() + filter * taps * positions, image);
      });
    }
  });
}

void Col2Im(const KernelContext& context) {
  const Value input = context.Input(0);
  ExpectRank(input, "the input", 3);
  Window window(context.node(), ReadInts(context.Input(1)), ReadInts(context.Input(2)));
  for (const int64_t size : window.image) ExpectPositive(size, "a size in image_shape");
  window.Slide(context.node());
  const int64_t taps = Product(window.kernel);
  const int64_t positions = Product(window.positions);
  const int64_t pixels = Product(window.image);
  ExpectPositive(taps, "the size of a block");
  const int64_t channels = input.dim(1) / taps;
  ExpectDims(input, "the input", {input.dim(0), channels * taps, positions});
  DispatchNumber(input.type(), [&]<class T> {
    const Elements<T> columns(input);
    const OutputElements<T> y(context.Output(0, ImageDims(input.dim(0), channels, window)));
    std::ranges::fill(y, T{0});
    for (int64_t plane = 0; plane < input.dim(0) * channels; ++plane) {
      Col2imChannel(window, columns.data() + plane * taps * positions, y.data() + plane * pixels);
    }
  });
}

// The indices are positions in the flattened output, as MaxPool's are in its input.
void MaxUnpool(const KernelContext& context) {
  const Value input = context.Input(0);
  ExpectMinRank(input, "X", 3);
  ExpectDims(context.Input(1), "I", input.dims());
  ExpectSize(context.Input(2), "output_shape", input.rank());
  const auto covered = [&] {
    const Dims kernel = context.node().IntsAttr("kernel_shape");
    return ImageDims(input.dim(0), input.dim(1), CoveringWindow(context.node(), input.dims().subspan(2), kernel));
  };
  const Cells x(input);
  const Elements<int64_t> indices(context.Input(1));
  OutputCells output(context, 0, context.Input(2) ? ReadInts(context.Input(2)) : covered());
  output.Clear();
  for (int64_t i = 0; i < indices.size(); ++i) {
    if (indices[i] < 0 || indices[i] >= output.size()) FailIndex(indices[i], output.size());
    output.Copy(indices[i], x.at(i));
  }
  output.Finish();
}

}  // namespace mortise::aicpu
