#pragma once

#include <complex>
#include <cstdint>
#include <numbers>
#include <vector>

namespace mortise::aicpu {

// Cooley and Tukey's method for any length. Its cost is the length times the sum of the length's prime factors.
//
// It decimates in frequency and computes in the signal's own precision, like NumPy's inverse. That matters: ONNX's
// cases for the inverse hold NumPy's rounding errors, with a tolerance that the exact result misses.
template <class T>
class Fft {
 public:
  using Complex = std::complex<T>;

  Fft(int64_t length, bool is_inverse) : signal(length), spectrum(length), roots_(length), mixed_(length) {
    const double step = (is_inverse ? 2 : -2) * std::numbers::pi / static_cast<double>(length);
    for (int64_t i = 0; i < length; ++i) roots_[i] = Complex(std::polar(1.0, step * static_cast<double>(i)));
  }

  // The spectrum of a real signal is exactly symmetric, so its middle bin is exactly real.
  void Run(bool is_real) {
    Run(signal.data(), spectrum.data(), 1);
    for (size_t bin = 1; is_real && 2 * bin <= spectrum.size(); ++bin) {
      if (2 * bin == spectrum.size()) spectrum[bin].imag(0);
      spectrum[spectrum.size() - bin] = std::conj(spectrum[bin]);
    }
  }

  std::vector<Complex> signal;    // Run overwrites it.
  std::vector<Complex> spectrum;  // Not divided by the length.

 private:
  // Computes every `stride`th bin of the spectrum.
  void Run(Complex* samples, Complex* bins, int64_t stride) {
    const int64_t length = std::ssize(roots_) / stride;
    if (length == 1) {
      *bins = *samples;
      return;
    }
    int64_t radix = 2;
    while (length % radix != 0) ++radix;
    const int64_t part = length / radix;
    for (int64_t first = 0; first < part; ++first) {
      Butterfly(samples + first, part, radix);
      for (int64_t i = 0; i < radix; ++i) samples[first + i * part] = mixed_[i] * roots_[i * first * stride];
    }
    for (int64_t i = 0; i < radix; ++i) Run(samples + i * part, bins + i * stride, stride * radix);
  }

  // Transforms a prime number of samples, `step` apart, into mixed_. Mirrored bins share their products.
  void Butterfly(const Complex* samples, int64_t step, int64_t radix) {
    if (radix == 2) {
      mixed_[0] = samples[0] + samples[step];
      mixed_[1] = samples[0] - samples[step];
      return;
    }
    for (int64_t bin = 0; bin <= radix / 2; ++bin) {
      Complex even = samples[0];
      Complex odd = 0;
      for (int64_t i = 1; i <= radix / 2; ++i) {
        const Complex root = roots_[i * bin % radix * (std::ssize(roots_) / radix)];
        even += root.real() * (samples[i * step] + samples[(radix - i) * step]);
        odd += root.imag() * (samples[i * step] - samples[(radix - i) * step]);
      }
      const Complex turned(-odd.imag(), odd.real());
      mixed_[bin] = even + turned;
      if (bin > 0) mixed_[radix - bin] = even - turned;
    }
  }

  std::vector<Complex> roots_;
  std::vector<Complex> mixed_;
};

}  // namespace mortise::aicpu
