// Fourier transforms. The last axis of a signal holds a real number, or the two parts of a complex one.
#include <algorithm>
#include <atomic>
#include <complex>
#include <memory>
#include <vector>

#include "common/attributes.hpp"
#include "common/elements.hpp"
#include "common/parallel.hpp"
#include "mortise/kernel.hpp"
#include "signal/fft.hpp"

namespace mortise::aicpu {
namespace {

// A task's transform. Its length may be the value of an input, so it is planned by the first launch, and again only if
// a later one has another length.
template <class T>
class TaskFft {
 public:
  std::shared_ptr<const Fft<T>> Get(int64_t length, bool is_real, bool is_inverse) {
    std::shared_ptr<const Fft<T>> fft = latest_.load();
    if (!fft || fft->length() != length) latest_ = fft = std::make_shared<const Fft<T>>(length, is_real, is_inverse);
    return fft;
  }

 private:
  std::atomic<std::shared_ptr<const Fft<T>>> latest_;
};

int64_t PartCount(Value signal) {
  if (signal.rank() < 2 || signal.dim(-1) < 1 || signal.dim(-1) > 2)
    Fail("the signal has shape ", signal.dims(), "; wanted a last axis of 1 or 2");
  return signal.dim(-1);
}

template <class T>
std::complex<T> Load(const T* parts, int64_t part_count) {
  return {parts[0], part_count == 2 ? parts[1] : 0};
}

template <class T>
void Save(std::complex<T> value, T* parts, int64_t part_count) {
  parts[0] = value.real();
  if (part_count == 2) parts[1] = value.imag();
}

template <class T>
void TransformAxis(const KernelContext& context, TaskFft<T>& task_fft) {
  const Node node = context.node();
  const Value input = context.Input(0);
  const int64_t parts = PartCount(input);
  const bool is_inverse = Flag(node, "inverse");
  const bool takes_half = Flag(node, "onesided") && is_inverse;
  const bool gives_half = Flag(node, "onesided") && !is_inverse;
  const int64_t axis = ResolveAxis(Scalar<int64_t>(context.Input(2), "axis", node.IntAttr("axis", -2)), input.rank());
  if (axis == input.rank() - 1) Fail("axis is the last, which holds the parts of a complex number");
  const auto length =
      Scalar<int64_t>(context.Input(1), "dft_length", takes_half ? 2 * (input.dim(axis) - 1) : input.dim(axis));
  ExpectPositive(length, "dft_length");

  const Dims signal_dims = input.dims().first(input.rank() - 1);
  const int64_t output_parts = takes_half ? 1 : 2;
  Ints dims = WithDim(signal_dims, axis, gives_half ? length / 2 + 1 : length);
  const Lanes from(signal_dims, axis);
  const Lanes to(dims, axis);
  dims.Append(output_parts);

  const Elements<T> x(input);
  const OutputElements<T> y(context.Output(0, dims));
  const int64_t given = std::min(from.length, takes_half ? length / 2 + 1 : length);
  const auto fft = task_fft.Get(length, parts == 1 && !takes_half, is_inverse);
  ParallelRanges(context.pool(), from.count(), length, [&](int64_t begin, int64_t end) {
    std::vector<std::complex<T>> values(length);
    for (int64_t lane = begin; lane < end; ++lane) {
      std::ranges::fill(values, T{0});
      for (int64_t i = 0; i < given; ++i) {
        values[i] = Load(x.data() + (from.Start(lane) + i * from.inner) * parts, parts);
        if (takes_half && i > 0) values[length - i] = std::conj(values[i]);
      }
      fft->Run(values);
      for (int64_t i = 0; i < to.length; ++i) {
        Save(values[i], y.data() + (to.Start(lane) + i * to.inner) * output_parts, output_parts);
      }
    }
  });
}

template <class T>
void TransformFrames(const KernelContext& context, TaskFft<T>& task_fft) {
  const Value input = context.Input(0);
  // Exporters leave out the last axis of a real signal.
  if (input.rank() != 2) ExpectRank(input, "signal", 3);
  const int64_t parts = input.rank() == 2 ? 1 : PartCount(input);
  const int64_t samples = input.dim(1);
  const Elements<T> window(context.Input(2));
  const auto hop = Scalar<int64_t>(context.Input(1), "frame_step");
  const auto length = Scalar<int64_t>(context.Input(3), "frame_length", context.Input(2) ? window.size() : samples);
  ExpectPositive(hop, "frame_step");
  if (length < 1 || length > samples) Fail("frame_length is ", length, "; wanted 1 to ", samples);
  ExpectSize(context.Input(2), "window", length);
  const int64_t frames = (samples - length) / hop + 1;
  const int64_t bins = Flag(context.node(), "onesided") ? length / 2 + 1 : length;

  const Elements<T> x(input);
  const OutputElements<T> y(context.Output(0, Ints{input.dim(0), frames, bins, 2}));
  const auto fft = task_fft.Get(length, parts == 1, /*is_inverse=*/false);
  ParallelRanges(context.pool(), input.dim(0) * frames, length, [&](int64_t begin, int64_t end) {
    std::vector<std::complex<T>> values(length);
    for (int64_t frame = begin; frame < end; ++frame) {
      const int64_t start = frame / frames * samples + frame % frames * hop;
      for (int64_t i = 0; i < length; ++i) {
        values[i] = Load(x.data() + (start + i) * parts, parts) * (window.empty() ? 1 : window[i]);
      }
      fft->Run(values);
      for (int64_t i = 0; i < bins; ++i) Save(values[i], y.data() + (frame * bins + i) * 2, 2);
    }
  });
}

template <class Transform>
Kernel PrepareTransform(Node node, Transform transform) {
  Kernel kernel;
  DispatchFloat(node.Input(0).type(), [&]<class T> {
    kernel = [transform, fft = std::make_shared<TaskFft<T>>()](const KernelContext& context) {
      transform(context, *fft);
    };
  });
  return kernel;
}

}  // namespace

Kernel PrepareDFT(const KernelSetup& setup) {
  return PrepareTransform(setup.node, [](const KernelContext& context, auto& fft) { TransformAxis(context, fft); });
}

Kernel PrepareSTFT(const KernelSetup& setup) {
  return PrepareTransform(setup.node, [](const KernelContext& context, auto& fft) { TransformFrames(context, fft); });
}

}  // namespace mortise::aicpu
