// Batch, instance, group and layer norm, which normalise to a mean of 0 and a variance of 1, then scale and shift. Also
// MeanVarianceNormalization and LRN.
#include <cmath>
#include <functional>
#include <vector>

#include "common/attributes.hpp"
#include "common/parallel.hpp"
#include "common/walk.hpp"
#include "elementwise/map.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

struct Moments {
  double InverseDeviation(double epsilon) const { return 1 / std::sqrt(variance + epsilon); }

  double mean = 0;
  double variance = 0;
};

// The mean and variance of `runs` runs of `length` elements, which start `stride` apart. It takes two passes, since the
// one-pass formula loses the variance of data whose mean is far from 0.
template <class T>
Moments Measure(const T* x, int64_t length, int64_t runs = 1, int64_t stride = 0) {
  const auto average = [&](auto term) {
    double sum = 0;
    for (int64_t run = 0; run < runs; ++run) {
      for (int64_t i = 0; i < length; ++i) sum += term(x[run * stride + i]);
    }
    return sum / static_cast<double>(runs * length);
  };
  const double mean = average([](double value) { return value; });
  return {mean, average([=](double value) { return (value - mean) * (value - mean); })};
}

template <class T>
void Normalize(const T* x, T* y, int64_t length, double mean, double scale, T shift) {
  for (int64_t i = 0; i < length; ++i) y[i] = static_cast<T>((x[i] - mean) * scale) + shift;
}

// Before opset 9, spatial = 0 makes each element of a sample a channel.
Lanes ChannelLanes(Node node, Value x) {
  ExpectMinRank(x, "X", 1);
  if (x.rank() == 1 || node.IntAttr("spatial", 1) == 0) return {Ints{x.dim(0), Product(x.dims().subspan(1))}, 1};
  return {x.dims(), 1};
}

template <class T>
void NormalizeBatch(const KernelContext& context, const Lanes& lanes) {
  const Node node = context.node();
  const bool has_statistics = node.Output(1) || node.Output(2) || node.Output(3) || node.Output(4);
  const bool is_training = node.version() >= 14 ? Flag(node, "training_mode") : has_statistics;
  const double epsilon = node.FloatAttr("epsilon");
  const double momentum = node.FloatAttr("momentum");
  const Elements<T> x(context.Input(0));
  const Elements<T> scale(context.Input(1));
  const Elements<T> shift(context.Input(2));
  const Elements<T> mean(context.Input(3));
  const Elements<T> variance(context.Input(4));
  const OutputElements<T> y(context.Output(0, context.Input(0).dims()));
  const auto statistic = [&](size_t output) {
    return OutputElements<double>(context.Output(output, context.Input(3).dims()));
  };
  const OutputElements<double> statistics[] = {statistic(1), statistic(2), statistic(3), statistic(4)};

  const int64_t sample_size = lanes.length * lanes.inner;
  ParallelFor(context.pool(), lanes.length, lanes.count(), [&](int64_t channel) {
    const int64_t start = channel * lanes.inner;
    const Moments given{mean[channel], variance[channel]};
    const Moments used = is_training ? Measure(x.data() + start, lanes.inner, lanes.outer, sample_size) : given;
    const double factor = scale[channel] * used.InverseDeviation(epsilon);
    for (int64_t at = start; at < x.size(); at += sample_size) {
      Normalize(x.data() + at, y.data() + at, lanes.inner, used.mean, factor, shift[channel]);
    }
    const double values[] = {std::lerp(used.mean, given.mean, momentum),
                             std::lerp(used.variance, given.variance, momentum), used.mean, used.variance};
    for (size_t i = 0; i < std::size(values); ++i) {
      if (!statistics[i].empty()) statistics[i][channel] = values[i];
    }
  });
}

// Within a sample, each group of `group_size` channels has one mean and variance. Each run of `sharing` channels has
// one scale and one shift.
void NormalizeGroups(const KernelContext& context, int64_t group_size, int64_t sharing) {
  const Lanes lanes(context.Input(0).dims(), 1);
  ExpectSize(context.Input(1), "scale", lanes.length / sharing);
  ExpectSize(context.Input(2), "B", lanes.length / sharing);
  const double epsilon = context.node().FloatAttr("epsilon");
  DispatchFloat(context.Input(0).type(), [&]<class T> {
    const Elements<T> x(context.Input(0));
    const Elements<T> scale(context.Input(1));
    const Elements<T> shift(context.Input(2));
    const OutputElements<T> y(context.Output(0, context.Input(0).dims()));
    const int64_t length = group_size * lanes.inner;
    ParallelFor(context.pool(), lanes.outer * lanes.length / group_size, length, [&](int64_t group) {
      const Moments moments = Measure(x.data() + group * length, length);
      for (int64_t plane = group * group_size; plane < (group + 1) * group_size; ++plane) {
        const int64_t parameter = plane % lanes.length / sharing;
        const int64_t at = plane * lanes.inner;
        const double factor = scale[parameter] * moments.InverseDeviation(epsilon);
        Normalize(x.data() + at, y.data() + at, lanes.inner, moments.mean, factor, shift[parameter]);
      }
    });
  });
}

}  // namespace

void BatchNormalization(const KernelContext& context) {
  const Lanes lanes = ChannelLanes(context.node(), context.Input(0));
  size_t input = 1;
  for (const char* name : {"scale", "B", "the mean", "the variance"})
    ExpectSize(context.Input(input++), name, lanes.length);
  DispatchFloat(context.Input(0).type(), [&]<class T> { NormalizeBatch<T>(context, lanes); });
}

void InstanceNormalization(const KernelContext& context) {
  ExpectMinRank(context.Input(0), "the input", 2);
  NormalizeGroups(context, 1, 1);
}

void GroupNormalization(const KernelContext& context) {
  ExpectMinRank(context.Input(0), "X", 2);
  const int64_t channels = context.Input(0).dim(1);
  const int64_t groups = context.node().IntAttr("num_groups");
  ExpectPositive(groups, "num_groups");
  if (channels < groups || channels % groups != 0) Fail(channels, " channels do not make ", groups, " equal groups");
  // Before opset 21 the channels of a group share one scale and shift.
  NormalizeGroups(context, channels / groups, context.node().version() < 21 ? channels / groups : 1);
}

void LayerNormalization(const KernelContext& context) {
  const Dims dims = context.Input(0).dims();
  const int64_t axis = ResolveAxis(context.node().IntAttr("axis"), std::ssize(dims));
  const int64_t length = Product(dims.subspan(axis));
  const double epsilon = context.node().FloatAttr("epsilon");
  Ints row_dims = dims.first(axis);
  row_dims.Append(Ints::Filled(dims.size() - axis, 1));
  DispatchFloat(context.Input(0).type(), [&]<class T> {
    const Elements<T> x(context.Input(0));
    const OutputElements<T> y(context.Output(0, dims));
    const OutputElements<T> means(context.Output(1, row_dims));
    const OutputElements<T> inverse_deviations(context.Output(2, row_dims));
    ParallelFor(context.pool(), Product(row_dims), length, [&](int64_t row) {
      const Moments moments = Measure(x.data() + row * length, length);
      const double factor = moments.InverseDeviation(epsilon);
      Normalize(x.data() + row * length, y.data() + row * length, length, moments.mean, factor, T{0});
      if (!means.empty()) means[row] = static_cast<T>(moments.mean);
      if (!inverse_deviations.empty()) inverse_deviations[row] = static_cast<T>(factor);
    });
    Zip<T>(context.pool(), SourceOf(y), SourceOf(context.Input(1)), TargetOf(y), std::multiplies());
    if (context.Input(2)) Zip<T>(context.pool(), SourceOf(y), SourceOf(context.Input(2)), TargetOf(y), std::plus());
  });
}

void MeanVarianceNormalization(const KernelContext& context) {
  const double epsilon = context.node().FloatAttr("epsilon", 1e-9F);
  const Dims dims = context.Input(0).dims();
  AxisSet axes;
  for (const int64_t axis : ResolveAxes(context.node().IntsAttr("axes"), std::ssize(dims))) axes.set(axis);
  const Grouping grouping(dims, axes.any() ? axes : ~axes, true);
  const Elements<double> x(context.Input(0));
  const OutputElements<double> y(context.Output(0, dims));
  ParallelFor(context.pool(), grouping.groups.size(), grouping.members.size(), [&](int64_t group) {
    const auto offset = [&](int64_t member) { return grouping.groups.At(group)[0] + grouping.members.At(member)[0]; };
    std::vector<double> values(grouping.members.size());
    for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = x[offset(i)];
    const Moments moments = Measure(values.data(), std::ssize(values));
    const double deviation = std::sqrt(moments.variance) + epsilon;
    for (int64_t i = 0; i < std::ssize(values); ++i) y[offset(i)] = (values[i] - moments.mean) / deviation;
  });
}

void LRN(const KernelContext& context) {
  const Node node = context.node();
  ExpectMinRank(context.Input(0), "X", 2);
  const Lanes lanes(context.Input(0).dims(), 1);
  const int64_t size = node.IntAttr("size");
  ExpectPositive(size, "size");
  const double weight = node.FloatAttr("alpha") / static_cast<double>(size);
  const double beta = node.FloatAttr("beta");
  const double bias = node.FloatAttr("bias");
  const Elements<double> x(context.Input(0));
  const OutputElements<double> y(context.Output(0, context.Input(0).dims()));
  ParallelFor(context.pool(), y.size(), size, [&](int64_t at) {
    const int64_t channel = at / lanes.inner % lanes.length;
    double sum = 0;
    for (int64_t i = -std::min((size - 1) / 2, channel); i <= std::min(size / 2, lanes.length - 1 - channel); ++i) {
      sum += x[at + i * lanes.inner] * x[at + i * lanes.inner];
    }
    y[at] = x[at] / std::pow(bias + weight * sum, beta);
  });
}

}  // namespace mortise::aicpu
