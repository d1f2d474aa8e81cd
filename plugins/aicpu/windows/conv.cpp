#include "windows/conv.hpp"

#include <algorithm>

#include "common/elements.hpp"
#include "common/parallel.hpp"
#include "linalg/matrix.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

// im2col makes at least kLeastTile columns at a time. Where they are short, as in a depthwise convolution, it makes
// enough to fill kTileElements.
constexpr int64_t kLeastTile = 256;
constexpr int64_t kTileElements = 1 << 15;

Window SlidingWindow(Node node, Value x, Value w) {
  const Dims kernel = KernelDims(node, x, w);
  Window window(node, x.dims().subspan(2), kernel);
  window.Slide(node);
  return window;
}

// Writes the pixels under the window as a column, for each position from `begin` on.
template <class T>
void Im2col(const Window& window, const T* image, int64_t begin, Matrix<T> columns) {
  const int64_t taps = Product(window.kernel);
  const int64_t pixels = Product(window.image);
  const int64_t channels = columns.rows / taps;
  std::fill_n(columns.data, columns.rows * columns.columns, T{0});
  for (int64_t tap = 0; tap < taps; ++tap) {
    window.ForEachRun(tap, begin, begin + columns.columns, [&](const Run& run) {
      for (int64_t channel = 0; channel < channels; ++channel) {
        const T* from = image + channel * pixels + run.pixel;
        T* to = &columns(channel * taps + tap, run.position - begin);
        if (run.step == 1) {
          std::copy_n(from, run.count, to);
        } else {
          for (int64_t i = 0; i < run.count; ++i) to[i] = from[i * run.step];
        }
      }
    });
  }
}

}  // namespace

Dims KernelDims(Node node, Value x, Value w) {
  ExpectMinRank(x, "X", 3);
  ExpectRank(w, "W", x.rank());
  const Dims kernel = w.dims().subspan(2);
  const Dims stated = node.IntsAttr("kernel_shape");
  if (!stated.empty() && stated != kernel) Fail("kernel_shape is ", stated, ", but W has shape ", w.dims());
  return kernel;
}

Convolution::Convolution(Node node, Value x, Value w)
    : window_(SlidingWindow(node, x, w)), batch_(x.dim(0)), groups_(node.IntAttr("group", 1)), channels_(w.dim(1)) {
  if (groups_ < 1 || x.dim(1) % groups_ != 0 || x.dim(1) / groups_ != channels_ || w.dim(0) % groups_ != 0) {
    Fail("W of shape ", w.dims(), " in ", groups_, " groups does not fit X of shape ", x.dims());
  }
  filters_ = w.dim(0) / groups_;
  depth_ = channels_ * Product(window_.kernel);
  tile_ =
      std::min(std::max(kLeastTile, kTileElements / (depth_ + 1)), std::max<int64_t>(Product(window_.positions), 1));
  is_pointwise_ =
      Product(window_.kernel) == 1 && Product(window_.strides) == 1 && Dims(window_.positions) == window_.image;
}

int64_t Convolution::ScratchSize(size_t thread_count) const {
  return is_pointwise_ ? 0 : static_cast<int64_t>(thread_count) * depth_ * tile_;
}

template <class T>
void Convolution::Apply(ThreadPool pool, const T* x, const T* w, const T* bias, T* y, T* scratch) const {
  const int64_t pixels = Product(window_.image);
  const int64_t positions = Product(window_.positions);
  const int64_t tiles = CeilDiv(positions, tile_);
  ParallelTasks(pool, batch_ * groups_ * tiles, [&](int64_t task, int64_t worker) {
    const int64_t slab = task / tiles;  // One group of one image.
    const int64_t first_filter = slab % groups_ * filters_;
    const int64_t begin = task % tiles * tile_;
    const int64_t width = std::min(tile_, positions - begin);
    const T* image = x + slab * channels_ * pixels;

    Matrix<const T> columns{image + begin, depth_, width, pixels, 1};
    if (!is_pointwise_) {
      T* im2col = scratch + worker * depth_ * tile_;
      Im2col(window_, image, begin, Matrix<T>::RowMajor(im2col, depth_, width));
      columns = Matrix<const T>::RowMajor(im2col, depth_, width);
    }
    const Matrix<T> sums{y + slab * filters_ * positions + begin, filters_, width, positions, 1};
    for (int64_t i = 0; i < filters_; ++i) std::fill_n(&sums(i, 0), width, bias ? bias[first_filter + i] : T{0});
    MultiplyAdd(pool, Matrix<const T>::RowMajor(w + first_filter * depth_, filters_, depth_), columns, sums);
  });
}

template void Convolution::Apply(ThreadPool, const double*, const double*, const double*, double*, double*) const;

void PlanConv(StoreSession& session, Node node, const RunningParam& param) {
  const int64_t size = Convolution(node, node.Input(0), node.Input(1)).ScratchSize(session.thread_count());
  DispatchFloat(node.Input(0).type(), [&]<class T> { param.SetWorkspace(size * sizeof(T)); });
}

void Conv(const KernelContext& context) {
  const Convolution convolution(context.node(), context.Input(0), context.Input(1));
  ExpectDims(context.Input(2), "B", {context.Input(1).dim(0)});
  // Fails if the host inferred no output shape. PlanConv has then not run, so there is no workspace.
  InferredDims(context.node());
  DispatchFloat(context.Input(0).type(), [&]<class T> {
    const Elements<T> x(context.Input(0));
    const Elements<T> w(context.Input(1));
    const Elements<T> bias(context.Input(2));
    const OutputElements<T> y(context.Output(0, convolution.dims()));
    convolution.Apply(context.pool(), x.data(), w.data(), bias.data(), y.data(), context.workspace_data<T>());
  });
}

}  // namespace mortise::aicpu
