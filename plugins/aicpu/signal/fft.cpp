#include "signal/fft.hpp"

// Kernels run on the host's threads.
#define POCKETFFT_NO_MULTITHREADING
#include <pocketfft_hdronly.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace mortise::aicpu {
namespace {

template <class T>
bool IsFlat(std::span<std::complex<T>> values) {
  const std::complex<T> first = values[0];
  const bool is_finite = std::isfinite(first.real()) && std::isfinite(first.imag());
  return is_finite && std::ranges::all_of(values, [&](std::complex<T> value) { return value == first; });
}

}  // namespace

// pocketfft's public functions make these anew in each call. NumPy too holds them itself.
template <class T>
struct Fft<T>::Plan {
  std::optional<pocketfft::detail::pocketfft_r<T>> of_real;
  std::optional<pocketfft::detail::pocketfft_c<T>> of_complex;
};

template <class T>
Fft<T>::Fft(int64_t length, bool is_real, bool is_inverse)
    : length_(length), is_inverse_(is_inverse), plan_(std::make_unique<Plan>()) {
  if (is_real) {
    plan_->of_real.emplace(length);
  } else {
    plan_->of_complex.emplace(length);
  }
}

template <class T>
Fft<T>::~Fft() = default;

template <class T>
void Fft<T>::Run(std::span<std::complex<T>> values) const {
  // Rounded roots of unity do not quite cancel. They would leave noise in the bins of silence, with a random phase.
  if (IsFlat(values)) {
    if (!is_inverse_) values[0] *= static_cast<T>(length_);
    std::ranges::fill(values.subspan(1), T{0});
    return;
  }
  const T scale = is_inverse_ ? 1 / static_cast<T>(length_) : 1;
  if (plan_->of_real) return RunOnReal(values, scale);
  plan_->of_complex->exec(reinterpret_cast<pocketfft::detail::cmplx<T>*>(values.data()), scale, !is_inverse_);
}

// The real transform works in place, and gives the real part of bin 0 and then both parts of each later bin. Starting
// it at the second number of the array puts those bins where they belong.
template <class T>
void Fft<T>::RunOnReal(std::span<std::complex<T>> values, T scale) const {
  T* numbers = reinterpret_cast<T*>(values.data());
  for (int64_t i = 0; i < length_; ++i) numbers[i + 1] = numbers[2 * i];
  plan_->of_real->exec(numbers + 1, scale, true);
  values[0] = numbers[1];
  if (length_ % 2 == 0) values[length_ / 2].imag(0);
  for (int64_t bin = 1; 2 * bin < length_; ++bin) {
    values[length_ - bin] = std::conj(values[bin]);
    // The inverse of a real signal is its spectrum, mirrored.
    if (is_inverse_) std::swap(values[bin], values[length_ - bin]);
  }
}

template class Fft<float>;
template class Fft<double>;

}  // namespace mortise::aicpu
