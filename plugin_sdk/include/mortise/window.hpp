// The window of a convolution or a pool, with auto_pad and the defaults of its attributes resolved.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "mortise/node.hpp"

namespace mortise {

// One spatial axis. The host has applied ceil_mode to `output`.
struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;

  // What a tap of the window at `position` reads. Below 0, and from `input` on, that is padding.
  int64_t Source(int64_t position, int64_t tap) const { return position * stride + tap * dilation - pad_begin; }
};

namespace detail {

// Absent for a pool.
inline Value WeightsOf(Node node) {
  if (node.op_type().find("Conv") == std::string_view::npos) return {};
  return node.Input(node.op_type() == "QLinearConv" ? 3 : 1);
}

inline Status CheckList(Node node, const char* name, size_t length, int64_t least) {
  const Dims values = node.IntsAttr(name);
  const auto is_valid = [&](int64_t value) { return value >= least; };
  if (values.empty() || (values.size() == length && std::all_of(values.begin(), values.end(), is_valid))) return Ok();
  return Refuse(name, " is ", values, "; wanted ", length, " values of at least ", least);
}

}  // namespace detail

// The window of a Conv, ConvInteger, QLinearConv or any pool. That of a global pool is the image.
//
// For a ConvTranspose it is that of the convolution which it transposes, so `input` is the node's output: each element
// at `position` of the node's input is added to Source(position, tap).
class SlidingWindow {
 public:
  // The node's shapes must be known. Throws a refusal if its attributes do not suit them.
  explicit SlidingWindow(Node node) {
    const bool is_transposed = node.op_type() == "ConvTranspose";
    const Dims image = (is_transposed ? node.Output(0) : node.Input(0)).dims();
    const Dims positions = (is_transposed ? node.Input(0) : node.Output(0)).dims();
    const Dims kernel = KernelOf(node);
    if (kernel.empty() || image.size() != kernel.size() + 2 || positions.size() != image.size())
      ThrowIfFailed(Refuse("a window of ", kernel, " does not fit an image of ", node.Input(0).dims()));
    ThrowIfFailed(CheckAttributes(node, kernel.size()));
    const auto listed = [&](const char* name, size_t index, int64_t fallback) {
      const Dims values = node.IntsAttr(name);
      return values.empty() ? fallback : values[index];
    };
    const std::string_view auto_pad = node.StringAttr("auto_pad", "NOTSET");
    for (size_t i = 0; i < kernel.size(); ++i) {
      WindowAxis axis{image[i + 2], positions[i + 2], kernel[i], listed("strides", i, 1), listed("dilations", i, 1)};
      if (auto_pad.substr(0, 4) == "SAME" || node.Attr("output_shape")) {
        const int64_t reach = axis.Source(axis.output - 1, axis.kernel - 1) + 1 + listed("output_padding", i, 0);
        const int64_t padding = std::max<int64_t>(reach - axis.input, 0);
        axis.pad_begin = auto_pad == "SAME_UPPER" ? padding / 2 : padding - padding / 2;
        axis.pad_end = padding - axis.pad_begin;
      } else {
        axis.pad_begin = listed("pads", i, 0);
        axis.pad_end = listed("pads", kernel.size() + i, 0);
      }
      axes_.push_back(axis);
    }
  }

  // For a support check, where shapes may be open: do the attributes suit a window of so many axes?
  static Status CheckAttributes(Node node, size_t rank) {
    for (const char* name : {"kernel_shape", "strides", "dilations"}) {
      if (Status status = detail::CheckList(node, name, rank, 1); !status.ok()) return status;
    }
    if (Status status = detail::CheckList(node, "output_padding", rank, 0); !status.ok()) return status;
    const std::string_view auto_pad = node.StringAttr("auto_pad", "NOTSET");
    if (auto_pad != "NOTSET" && auto_pad != "VALID" && auto_pad != "SAME_UPPER" && auto_pad != "SAME_LOWER")
      return Refuse("auto_pad is '", auto_pad, "'; wanted NOTSET, VALID, SAME_UPPER or SAME_LOWER");
    return detail::CheckList(node, "pads", 2 * rank, 0);
  }

  // Outermost first.
  const std::vector<WindowAxis>& axes() const { return axes_; }
  // These count within one channel of one image.
  size_t input_size() const { return Volume(&WindowAxis::input); }
  size_t output_size() const { return Volume(&WindowAxis::output); }
  size_t tap_count() const { return Volume(&WindowAxis::kernel); }

  // Calls body(tap, source) for each tap that is not on padding. All three count in row-major order.
  template <class Body>
  void ForEachTap(size_t position, const Body& body) const {
    Visit(0, position, output_size(), 0, 0, body);
  }

 private:
  static Dims KernelOf(Node node) {
    const Dims stated = node.IntsAttr("kernel_shape");
    const Value weights = detail::WeightsOf(node);
    if (!weights && !stated.empty()) return stated;
    const Dims dims = (weights ? weights : node.Input(0)).dims();
    const Dims kernel = dims.subspan(std::min<size_t>(dims.size(), 2));
    if (!stated.empty() && stated != kernel)
      ThrowIfFailed(Refuse("kernel_shape is ", stated, "; the weights have shape ", dims));
    return kernel;
  }

  size_t Volume(int64_t WindowAxis::* size) const {
    size_t volume = 1;
    for (const WindowAxis& axis : axes_) volume *= static_cast<size_t>(axis.*size);
    return volume;
  }

  // `position` is one of `positions`, which the axes from `depth` on span.
  template <class Body>
  void Visit(size_t depth, size_t position, size_t positions, int64_t tap, int64_t source, const Body& body) const {
    const WindowAxis& axis = axes_[depth];
    const size_t inner = positions / static_cast<size_t>(axis.output);
    const int64_t first = axis.Source(static_cast<int64_t>(position / inner), 0);
    for (int64_t i = 0; i < axis.kernel; ++i) {
      const int64_t at = first + i * axis.dilation;
      if (at < 0 || at >= axis.input) continue;
      if (depth + 1 < axes_.size()) {
        Visit(depth + 1, position % inner, inner, tap * axis.kernel + i, source * axis.input + at, body);
      } else {
        body(static_cast<size_t>(tap * axis.kernel + i), static_cast<size_t>(source * axis.input + at));
      }
    }
  }

  std::vector<WindowAxis> axes_;
};

// The sizes of a Conv, ConvInteger or QLinearConv.
struct ConvolutionShape {
  // The node's shapes must be known. Throws a refusal if they do not fit together.
  explicit ConvolutionShape(Node node) : window(node) {
    const Value x = node.Input(0);
    const Value weights = detail::WeightsOf(node);
    const int64_t group = node.IntAttr("group", 1);
    if (group < 1 || weights.dim(0) % group != 0 || x.dim(1) % group != 0 || x.dim(1) / group != weights.dim(1))
      ThrowIfFailed(Refuse("X of ", x.dims(), " and W of ", weights.dims(), " do not make ", group, " groups"));
    const Value bias = node.op_type() == "Conv" ? node.Input(2) : node.Input(8);
    if (bias && bias.dims() != weights.dims().first(1))
      ThrowIfFailed(Refuse("B has shape ", bias.dims(), "; wanted ", weights.dims().first(1)));
    batch = static_cast<size_t>(x.dim(0));
    groups = static_cast<size_t>(group);
    channels = static_cast<size_t>(weights.dim(1));
    filters = static_cast<size_t>(weights.dim(0) / group);
  }

  SlidingWindow window;
  size_t batch = 0;
  size_t groups = 1;
  size_t channels = 0;  // These two are those of one group.
  size_t filters = 0;
};

}  // namespace mortise
