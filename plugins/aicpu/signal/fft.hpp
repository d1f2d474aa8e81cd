// The fast Fourier transform, by pocketfft. It takes n log n steps at every length, also a prime one.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <span>

namespace mortise::aicpu {

// The tables for one length, which any number of threads may use at once. It computes in T, which is float or double.
// That matters: ONNX's cases hold the rounding errors of NumPy's pocketfft, with a tolerance that exact results miss.
template <class T>
class Fft {
 public:
  // With `is_real`, signals have no imaginary parts, which halves the work.
  Fft(int64_t length, bool is_real, bool is_inverse);
  ~Fft();
  Fft(const Fft&) = delete;
  Fft& operator=(const Fft&) = delete;

  int64_t length() const { return length_; }

  // Replaces `length` samples by their spectrum, or the reverse, which divides by the length. The spectrum of a real
  // signal is exactly symmetric, and that of a flat one is exactly zero after the first bin.
  void Run(std::span<std::complex<T>> values) const;

 private:
  struct Plan;

  void RunOnReal(std::span<std::complex<T>> values, T scale) const;

  int64_t length_;
  bool is_inverse_;
  std::unique_ptr<Plan> plan_;
};

}  // namespace mortise::aicpu
