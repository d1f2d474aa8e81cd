// Runs aicore's vector kernels against plain loops. It needs no library, so that it can be cross-compiled alone.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "simd/attention.hpp"
#include "simd/blocks.hpp"
#include "simd/bytes.hpp"
#include "simd/few_rows.hpp"
#include "simd/fold.hpp"
#include "simd/gates.hpp"
#include "simd/gemm.hpp"
#include "simd/int8_kernel.hpp"
#include "simd/isa.hpp"
#include "simd/movement.hpp"
#include "simd/window.hpp"

namespace mortise::aicore {
namespace {

// Below, at and past a vector, a tile and a panel.
constexpr size_t kSizes[] = {1, 3, 4, 7, 16, 19, 67};

int failures = 0;
std::minstd_rand generator(1);  // NOLINT(bugprone-random-generator-seed): a verdict must be repeatable.

template <class T>
std::vector<T> Numbers(size_t count, double low, double high) {
  std::vector<T> numbers(count);
  std::ranges::generate(numbers, [&] { return static_cast<T>(std::uniform_real_distribution(low, high)(generator)); });
  return numbers;
}

template <class T>
void Expect(const char* kernel, const std::vector<T>& got, const std::function<double(size_t)>& wanted,
            double tolerance = 0) {
  for (size_t i = 0; i < got.size(); ++i) {
    const double value = wanted(i);
    const bool is_close = std::abs(got[i] - value) <= tolerance * std::max(std::abs(value), 1.0);
    if (is_close || (std::isnan(value) && std::isnan(static_cast<double>(got[i])))) continue;
    std::printf("%s: element %zu of %zu is %g, wanted %g\n", kernel, i, got.size(), static_cast<double>(got[i]), value);
    ++failures;
    return;
  }
}

double Sum(size_t count, const std::function<double(size_t)>& term) {
  double sum = 0;
  for (size_t i = 0; i < count; ++i) sum += term(i);
  return sum;
}

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

void TestGemm(size_t m, size_t n, size_t k) {
  const auto a = Numbers<float>(m * k, -1, 1);
  const auto b = Numbers<float>(k * n, -1, 1);
  const auto bias = Numbers<float>(n, -1, 1);
  std::vector<float> packed(PackedSize(k, n));
  std::vector<float> c(m * n);
  Pack({b.data(), k, n, 1, k}, packed.data());
  RunGemm({m, n, k, a.data(), k, packed.data(), c.data(), n, bias.data(), nullptr, {Activation::Kind::kClamp, 0}});
  const auto product = [&](size_t at) {
    return Sum(k, [&](size_t i) { return a[at / n * k + i] * b[at % n * k + i]; });
  };
  Expect("GEMM", c, [&](size_t at) { return std::max(product(at) + bias[at % n], 0.0); }, 1e-5);
  c.resize(n);
  RunGemv(a.data(), {b.data(), k, n, 1, k}, c.data());
  Expect("GEMV", c, product, 1e-5);
}

// One panel of at most `n` filters.
void TestInt8(const Microkernel& kernel, size_t m, size_t n, size_t steps) {
  n = std::min(n, kernel.nr);
  const size_t k = steps * kernel.kr;
  const size_t width = RoundUp(n, kernel.lanes);
  const auto x = Numbers<uint8_t>(m * k, 0, 256);
  const auto w = Numbers<int16_t>(n * k, kernel.int8.lowest_weight, kernel.int8.highest_weight);
  std::vector<uint8_t> terms(x.size() * kernel.term_size() + kInt8Slack);
  std::vector<uint8_t> panel(width * k * kernel.term_size());
  kernel.int8.stage(x.data(), 0, x.size(), terms.data());
  for (size_t j = 0; j < n; ++j) kernel.int8.pack(std::span(w).subspan(j * k, k), j, width, panel.data());
  std::vector<const uint8_t*> windows(m);
  for (size_t i = 0; i < m; ++i) windows[i] = &terms[i * k * kernel.term_size()];
  const std::vector<int32_t> zeros(n + kInt8Slack);
  const std::vector<float> factors(n + kInt8Slack, 0x1p-9F);
  const std::vector<float> offsets(n + kInt8Slack);
  const size_t runs[] = {0};
  std::vector<uint8_t> y(m * n);
  kernel.int8.run({windows,
                   k * kernel.term_size(),
                   runs,
                   k * kernel.term_size(),
                   nullptr,
                   panel.data(),
                   panel.data(),
                   n,
                   {zeros.data(),
                    zeros.data(),
                    zeros.data(),
                    factors.data(),
                    offsets.data(),
                    0,
                    Requantization::Result::kBytes,
                    {{1, 100}}},
                   y.data(),
                   n});
  Expect("int8 GEMM", y, [&](size_t at) {
    const double sum = Sum(k, [&](size_t i) { return x[at / n * k + i] * w[at % n * k + i]; });
    return std::clamp(std::nearbyint(sum * 0x1p-9) + 100, 0.0, 255.0);
  });
}

// Every scale is 1/64, and the codes are random words.
void TestBlocks(size_t m, size_t n, size_t bits) {
  constexpr size_t kDepth = 64;
  constexpr float kScale = 1.0F / 64;
  const size_t width = kBlockPanelVectors * VectorWidth();
  BlockWeights weights{.depth = kDepth, .columns = n, .bits = bits, .block_size = kDepth, .shared_zero_point = 7};
  const auto bytes = Numbers<uint8_t>(weights.WordsOf(RoundUp(n, width)) * sizeof(float), 0, 256);
  std::vector<float> words(bytes.size() / sizeof(float));
  std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(words.data()));
  for (size_t column = 0; column < n; column += width) std::fill_n(&words[weights.WordsOf(column)], width, kScale);
  weights.words = words.data();
  const auto weight = [&](size_t k, size_t column) {
    const size_t word = weights.WordsOf(column / width * width) + (1 + k * bits / 32) * width + column % width;
    const int byte = bytes[word * sizeof(float) + k % 4];
    return ((bits == 8 ? byte : k % 8 < 4 ? byte % 16 : byte / 16) - double{weights.shared_zero_point}) * kScale;
  };
  // Whole numbers up to 127 are rounded without loss.
  auto a = Numbers<float>(m * kDepth, -127, 127);
  for (size_t i = 0; i < a.size(); ++i) a[i] = i % ActivationGroup::kMostCodes == 0 ? -127 : std::round(a[i]);
  const auto wanted = [&](size_t at) {
    return Sum(kDepth, [&](size_t k) { return a[at / n * kDepth + k] * weight(k, at % n); });
  };
  std::vector<ActivationGroup> groups(m * weights.groups());
  std::vector<float> c(m * n);
  for (size_t row = 0; row < m; ++row) {
    RoundActivations(&a[row * kDepth], weights, &groups[row * weights.groups()]);
    MultiplyRow(&a[row * kDepth], weights, {&c[row * n], n});
  }
  Expect("blocks in float32", c, wanted, 0);
  std::ranges::fill(c, 0);
  MultiplyRounded(groups.data(), m, weights, {c.data(), n});
  Expect("blocks in integers", c, wanted, 0);
  std::vector<float> panels(PackedSize(kDepth, n));
  DequantizePanels(weights, panels.data());
  RunGemm({m, n, kDepth, a.data(), kDepth, panels.data(), c.data(), n});
  Expect("dequantised blocks", c, wanted, 0);
}

void TestActivations(size_t count) {
  using enum Activation::Kind;
  const std::pair<Activation, double (*)(double)> functions[] = {
      {{kClamp, 0, 1}, [](double x) { return std::clamp(x, 0.0, 1.0); }},
      {{kCos}, std::cos},
      {{kErf}, std::erf},
      {{kExp}, std::exp},
      {{kGelu}, [](double x) { return x * (1 + std::erf(x / std::sqrt(2))) / 2; }},
      {{kLog}, std::log},
      {{kRound}, std::nearbyint},
      {{kSigmoid}, Logistic},
      {{kSilu}, [](double x) { return x * Logistic(x); }},
      {{kSin}, std::sin},
      {{kSqrt}, std::sqrt},
      {{kTanh}, std::tanh},
  };
  auto x = Numbers<float>(count, -8, 8);
  x[count / 2] = NAN;
  std::vector<float> y(count);
  for (const auto& [activation, function] : functions) {
    Activate(activation, x.data(), y.data(), count);
    const std::string name = "activation " + std::to_string(static_cast<int>(activation.kind));
    Expect(name.c_str(), y, [&](size_t i) { return function(x[i]); }, 2e-6);
  }
}

void TestRows(size_t count) {
  const auto x = Numbers<float>(count, -4, 4);
  std::vector<float> y(count);
  SoftmaxOfRows(x.data(), y.data(), 1, count, count);
  const double total = Sum(count, [&](size_t i) { return std::exp(x[i]); });
  Expect("softmax", y, [&](size_t i) { return std::exp(x[i]) / total; }, 1e-6);

  const double mean = Sum(count, [&](size_t i) { return x[i]; }) / count;
  const double variance = Sum(count, [&](size_t i) { return std::pow(x[i] - mean, 2); }) / count;
  LayerNormOfRow(x.data(), x.data(), {x.data()}, 1, y.data(), count);
  Expect("layer norm", y, [&](size_t i) { return (x[i] - mean) / std::sqrt(variance + 1) * x[i] + x[i]; }, 1e-5);

  Tally tally{};
  FoldRow(Fold::kSum, x.data(), count, tally);
  Expect("sum", std::vector{tally.total}, [&](size_t /*i*/) { return mean * count; }, 1e-9);

  const auto gates = Numbers<float>(4 * count, -4, 4);
  std::vector<float> cell = x;
  AdvanceLstm(gates.data(), cell.data(), y.data(), count);
  const auto next_cell = [&](size_t i) {
    return Logistic(gates[2 * count + i]) * x[i] + Logistic(gates[i]) * std::tanh(gates[3 * count + i]);
  };
  Expect("LSTM", y, [&](size_t i) { return Logistic(gates[count + i]) * std::tanh(next_cell(i)); }, 1e-5);
}

void TestBytes(size_t count) {
  const auto x = Numbers<float>(count, -40, 40);
  std::vector<uint8_t> bytes(count);
  Quantize(x.data(), QuantizationParams{0.25F, 100}, bytes.data(), count);
  Expect("quantize", bytes, [&](size_t i) { return std::clamp(std::nearbyint(x[i] * 4.0) + 100, 0.0, 255.0); });

  std::vector<uint8_t> y(count);
  CombineBytes({false, {1, 100}, {0.5F, 7}, {{2, 50}}}, {bytes.data()}, {bytes.data()}, y.data(), count);
  Expect("quantised add", y, [&](size_t i) {
    return std::clamp(std::nearbyint((bytes[i] - 100 + (bytes[i] - 7) * 0.5) / 2) + 50, 0.0, 255.0);
  });

  ByteTable table;
  std::ranges::copy(Numbers<uint8_t>(table.size(), 0, 256), table.begin());
  LookUpBytes(table, bytes.data(), y.data(), count);
  Expect("table", y, [&](size_t i) { return table[bytes[i]]; });
}

template <class T>
void TestTranspose(size_t rows, size_t columns) {
  const auto x = Numbers<T>(rows * columns, 0, 255);
  std::vector<T> y(x.size());
  CopyBlock({sizeof(T), {rows, 1, static_cast<ptrdiff_t>(columns)}, {columns, static_cast<ptrdiff_t>(rows), 1}},
            reinterpret_cast<const std::byte*>(x.data()), reinterpret_cast<std::byte*>(y.data()));
  Expect("transpose", y, [&](size_t at) { return x[at % columns * rows + at / columns]; });
}

void TestDepthwise(size_t pixels, size_t channels) {
  const auto x = Numbers<float>((pixels + 2) * channels, -1, 1);
  const auto weights = Numbers<float>(3 * channels, -1, 1);
  const auto bias = Numbers<float>(channels, -1, 1);
  Window window;
  window.width.output = static_cast<int64_t>(pixels);
  window.width.input = window.width.output + 2;
  window.width.kernel = 3;
  std::vector<float> y(pixels * channels);
  SlideAlongLine(window, {Slide::Kind::kWeightedSum, channels, x.data(), 0, weights.data(), bias.data()}, 0, y.data());
  const auto wanted = [&](size_t at) {
    const size_t channel = at % channels;
    return bias[channel] +
           Sum(3, [&](size_t tap) { return x[at + tap * channels] * weights[tap * channels + channel]; });
  };
  Expect("depthwise", y, wanted, 1e-6);
}

void TestAttention(size_t keys) {
  const std::vector<float> x = Numbers<float>(RoundUp(2 * keys, kCacheLineFloats), -3, 3);
  std::vector<float> y = x;
  const Range visible{static_cast<int64_t>(keys / 3), static_cast<int64_t>(keys)};
  RunningSoftmax running{-kInfinity, 0};
  WeighScores({y.data(), 1, keys, y.size(), &visible, 1, {nullptr}, nullptr, false, &running, nullptr, 0, 0});
  y.resize(keys);
  const auto weight = [&](size_t key) { return key < keys / 3 ? 0 : std::exp(x[key]); };
  Expect("online softmax", y, [&](size_t key) { return weight(key) / Sum(keys, weight); }, 1e-6);

  y.resize(2 * keys);
  const std::vector<float> cosines(keys, 0);
  const std::vector<float> sines(keys, 1);
  RotateHeads({cosines.data(), sines.data(), keys, true}, {x.data(), 1, y.size(), 0, 1}, y.data(), 0);
  Expect("rotation", y, [&](size_t at) { return at % 2 == 0 ? -x[at + 1] : x[at - 1]; });
}

int TestAll() {
  std::printf("%s\n", DescribeInstructionSet().c_str());
  for (const size_t m : kSizes) {
    TestActivations(m);
    TestRows(m);
    TestBytes(m);
    TestAttention(m);
    for (const size_t n : kSizes) {
      TestTranspose<uint8_t>(m, n);
      TestTranspose<uint16_t>(m, n);
      TestTranspose<float>(m, n);
      TestDepthwise(m, n);
      for (const size_t bits : {4, 8}) TestBlocks(m, n, bits);
      for (const size_t k : {1, 19}) {
        TestGemm(m, n, k);
        for (const Microkernel& kernel : Microkernels()) {
          if (IsInteger(kernel.encoding)) TestInt8(kernel, m, n, k);
        }
      }
    }
  }
  return failures;
}

}  // namespace
}  // namespace mortise::aicore

int main() { return mortise::aicore::TestAll() == 0 ? 0 : 1; }
