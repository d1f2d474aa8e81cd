// Conv and pooling, which slide the same window.
#include "mortise/window.hpp"

#include "work.hpp"

namespace opencl_store {
namespace {

Window ToArguments(const mortise::SlidingWindow& sliding) {
  const size_t rank = sliding.axes().size();
  Require(rank <= kSpatialAxes, "the image has rank ", rank + 2, "; only 3 to ", 2 + kSpatialAxes, " is implemented");
  Window window{};
  for (WindowAxis& axis : window.axes) axis = {1, 1, 1, 1, 1, 0, 0};
  int volume = 1;
  for (size_t i = 0; i < rank; ++i) {
    const mortise::WindowAxis& axis = sliding.axes()[i];
    window.axes[kSpatialAxes - rank + i] = {ToInt(axis.input, "a dimension"),      ToInt(axis.output, "a dimension"),
                                            ToInt(axis.kernel, "a window's size"), ToInt(axis.stride, "a stride"),
                                            ToInt(axis.dilation, "a dilation"),    ToInt(axis.pad_begin, "a pad"),
                                            ToInt(axis.pad_end, "a pad")};
    volume = ToInt(volume * axis.kernel, "the window's volume");
    ToInt((axis.kernel - 1) * axis.dilation + 1, "the window's reach");
    ToInt(axis.pad_begin + axis.input + axis.pad_end + axis.stride, "a padded dimension");
  }
  return window;
}

}  // namespace

Work ConvWork(Node node) {
  const mortise::ConvolutionShape shape(node);
  return {KernelId::kConv, ConvArguments{ToInt(shape.groups, "group"), ToInt(shape.channels, "a dimension"),
                                         ToInt(shape.filters, "a dimension"), ToArguments(shape.window)}};
}

Work PoolWork(PoolOp op, Node node) {
  const bool counts_padding = node.IntAttr("count_include_pad", 0) != 0;
  return {KernelId::kPool,
          PoolArguments{counts_padding ? kMeanWithPadding : op, ToArguments(mortise::SlidingWindow(node))}};
}

}  // namespace opencl_store
