// Random operators.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "common/elements.hpp"
#include "generators/session.hpp"
#include "mortise/kernel.hpp"
#include "movement/reshape.hpp"

namespace mortise::aicpu {
namespace {

// C++ specifies the numbers that mt19937_64 gives, but not those of its distributions. They are written out here, so
// that a seed gives the same results with every standard library.
class Generator {
 public:
  // `launch` counts the earlier launches of the node, so that a seed starts a sequence rather than repeat one draw.
  Generator(Node node, uint64_t launch) : engine_(Seed(node.Attr("seed"), launch)) {}

  // A number in [0, 1). Given the significand's `bits` of a narrower type, it does not round up to 1 in that type.
  double Uniform(int bits = 53) { return std::ldexp(static_cast<double>(engine_() >> (64 - bits)), -bits); }
  // By Box and Muller's method.
  double Normal() {
    const double radius = std::sqrt(-2 * std::log(1 - Uniform()));
    return radius * std::cos(2 * std::numbers::pi * Uniform());
  }

 private:
  static uint64_t Seed(Value given, uint64_t launch) {
    // An odd step with no pattern in its bits, so that the launches of neighbouring seeds do not meet.
    constexpr uint64_t kStep = 0x9e3779b97f4a7c15;
    if (given) return std::bit_cast<uint64_t>(Scalar<double>(given, "seed")) + launch * kStep;
    std::random_device device;
    const uint64_t high = device();
    return high << 32 | device();
  }

  std::mt19937_64 engine_;
};

int SignificandBits(DataType type) {
  if (type == DataType::kBFloat16) return 8;
  if (type == DataType::kFloat16) return 11;
  return type == DataType::kFloat32 ? 24 : 53;
}

void RandomUniform(const KernelContext& context, uint64_t launch) {
  Generator generator(context.node(), launch);
  const double low = context.node().FloatAttr("low");
  const double high = context.node().FloatAttr("high");
  const MutableValue output = context.Output(0);
  for (double& y : OutputElements<double>(output))
    y = low + (high - low) * generator.Uniform(SignificandBits(output.type()));
}

void RandomNormal(const KernelContext& context, uint64_t launch) {
  Generator generator(context.node(), launch);
  const double mean = context.node().FloatAttr("mean");
  const double scale = context.node().FloatAttr("scale");
  for (double& y : OutputElements<double>(context.Output(0))) y = mean + scale * generator.Normal();
}

void Bernoulli(const KernelContext& context, uint64_t launch) {
  Generator generator(context.node(), launch);
  const Elements<double> probability(context.Input(0));
  const OutputElements<Bool> y(context.Output(0, context.Input(0).dims()));
  for (int64_t i = 0; i < y.size(); ++i) y[i] = generator.Uniform() < probability[i];
}

void Multinomial(const KernelContext& context, uint64_t launch) {
  const Value input = context.Input(0);
  ExpectRank(input, "the input", 2);
  const int64_t classes = input.dim(1);
  const int64_t samples = context.node().IntAttr("sample_size");
  ExpectPositive(classes, "the number of classes");
  ExpectPositive(samples, "sample_size");
  Generator generator(context.node(), launch);
  const Elements<double> logits(input);
  const OutputElements<int64_t> y(context.Output(0, Ints{input.dim(0), samples}));
  std::vector<double> bounds(classes);
  for (int64_t row = 0; row < input.dim(0); ++row) {
    const double* logit = logits.data() + row * classes;
    const double largest = *std::max_element(logit, logit + classes);
    double total = 0;
    for (int64_t i = 0; i < classes; ++i) bounds[i] = total += std::exp(logit[i] - largest);
    for (int64_t i = 0; i < samples; ++i) {
      y[row * samples + i] =
          std::upper_bound(bounds.begin(), bounds.end() - 1, total * generator.Uniform()) - bounds.begin();
    }
  }
}

// Only the training_mode input, from opset 12 on, makes it drop anything.
void Dropout(const KernelContext& context, uint64_t launch) {
  const Dims dims = context.Input(0).dims();
  const OutputElements<Bool> mask(context.Output(1, dims));
  if (!Scalar<Bool>(context.Input(2), "training_mode", false)) {
    std::ranges::fill(mask, Bool(true));
    return Identity(context);
  }
  const auto ratio = Scalar<double>(context.Input(1), "ratio", 0.5);
  if (std::isnan(ratio) || ratio < 0 || ratio >= 1) Fail("ratio is ", ratio, "; wanted at least 0 and less than 1");
  Generator generator(context.node(), launch);
  const Elements<double> x(context.Input(0));
  const OutputElements<double> y(context.Output(0, dims));
  for (int64_t i = 0; i < y.size(); ++i) {
    const bool is_kept = generator.Uniform() >= ratio;
    y[i] = is_kept ? x[i] / (1 - ratio) : 0;
    if (!mask.empty()) mask[i] = is_kept;
  }
}

// Tells `kernel` at each launch how many came before it.
Kernel CountingLaunches(const KernelSetup& setup, void (*kernel)(const KernelContext& context, uint64_t launch)) {
  std::atomic<uint64_t>& launches = static_cast<Session&>(setup.session).LaunchesOf(setup.node);
  return [kernel, &launches](const KernelContext& context) { kernel(context, launches++); };
}

}  // namespace

Kernel PrepareRandomUniform(const KernelSetup& setup) { return CountingLaunches(setup, RandomUniform); }
Kernel PrepareRandomNormal(const KernelSetup& setup) { return CountingLaunches(setup, RandomNormal); }
Kernel PrepareBernoulli(const KernelSetup& setup) { return CountingLaunches(setup, Bernoulli); }
Kernel PrepareMultinomial(const KernelSetup& setup) { return CountingLaunches(setup, Multinomial); }
Kernel PrepareDropout(const KernelSetup& setup) { return CountingLaunches(setup, Dropout); }

}  // namespace mortise::aicpu
