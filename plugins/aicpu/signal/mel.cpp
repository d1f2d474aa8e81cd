#include <algorithm>
#include <cmath>

#include "common/elements.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

double ToMel(double hertz) { return 2595 * std::log10(1 + hertz / 700); }
double ToHertz(double mel) { return 700 * (std::pow(10, mel / 2595) - 1); }

}  // namespace

// Each band is a triangle that peaks where the next one starts.
void MelWeightMatrix(const KernelContext& context) {
  const auto bands = Scalar<int64_t>(context.Input(0), "num_mel_bins");
  const auto length = Scalar<int64_t>(context.Input(1), "dft_length");
  const auto rate = Scalar<int64_t>(context.Input(2), "sample_rate");
  const auto low = Scalar<double>(context.Input(3), "lower_edge_hertz");
  const auto high = Scalar<double>(context.Input(4), "upper_edge_hertz");
  ExpectPositive(bands, "num_mel_bins");
  ExpectPositive(length, "dft_length");
  ExpectPositive(rate, "sample_rate");
  const int64_t bins = length / 2 + 1;
  const auto corner = [&](int64_t index) {
    const double mel = std::lerp(ToMel(low), ToMel(high), static_cast<double>(index) / static_cast<double>(bands + 2));
    const double bin = std::floor(ToHertz(mel) * static_cast<double>(length + 1) / static_cast<double>(rate));
    if (low >= 0 && low <= high && bin <= static_cast<double>(bins)) return bin;
    Fail("the edges ", low, " and ", high, " do not fit a sample rate of ", rate);
  };

  const OutputElements<double> y(context.Output(0, Ints{bins, bands}));
  for (int64_t band = 0; band < bands; ++band) {
    const double start = corner(band);
    const double peak = corner(band + 1);
    const double end = corner(band + 2);
    for (int64_t bin = 0; bin < bins; ++bin) {
      const auto at = static_cast<double>(bin);
      const double slope = std::max(at < peak ? peak - start : end - peak, 1.0);
      y[bin * bands + band] = std::max(1 - std::abs(at - peak) / slope, 0.0);
    }
  }
}

}  // namespace mortise::aicpu
