/// @file
/// These functions compute Fourier transforms of any length along one to three axes, with NumPy's conventions. The
/// other axes form a batch, and every member of the batch is checked. Inputs are never overwritten.
#pragma once

#include <optional>
#include <vector>

#include "certa/context.hpp"
#include "certa/result.hpp"

#pragma GCC visibility push(default)
namespace certa {

/// How transforms of n points are scaled, as in NumPy's argument `norm`.
enum class FftNorm {
  backward,  ///< The inverse transform is divided by n, and the forward one is not scaled.
  ortho,     ///< Both directions are divided by the square root of n.
  forward,   ///< The forward transform is divided by n, and the inverse is not scaled.
};

/// Mathematica's convention `{a, b}`, in which the forward transform of u is
/// `v[s] = n^((a - 1) / 2) sum(u[r] exp(2 pi i b r s / n))`. The defaults are Mathematica's.
struct FourierParameters {
  /// This sets the scale. With 0 both directions are scaled alike, and with 1 the forward one is not scaled.
  double a = 0;
  /// This sets the sign and step of the exponent. NumPy's is -1. For an inverse it must be coprime to n.
  int b = 1;
};

/// The axes and the scaling of a transform. The defaults are those of `numpy.fft.fft`.
struct FftOptions {
  /// The one to three axes to transform. Negative axes count from the end. A real transform halves the last axis in
  /// this list.
  std::vector<int> axes{-1};
  /// Which direction is scaled. Give the same value to a transform and to its inverse.
  FftNorm norm = FftNorm::backward;
  /// If this is set, it replaces `norm` and NumPy's sign. Real transforms refuse it.
  std::optional<FourierParameters> parameters{};
  /// The length of the real result of `irfft` along the halved axis. The default of 0 means 2 (m - 1) for m
  /// frequencies, so an odd length must be given.
  std::int64_t length = 0;
};

/// Returns the forward transform of a real or complex array. The result is complex, with the same precision.
Result fft(Context& context, const Array& x, const FftOptions& options = {});
/// Returns the inverse transform of a real or complex array, which undoes `fft` with the same options.
Result ifft(Context& context, const Array& x, const FftOptions& options = {});

/// Returns the first n / 2 + 1 frequencies of a real array's transform. The others are their complex conjugates.
Result rfft(Context& context, const Array& x, const FftOptions& options = {});
/// Returns the real array whose `rfft` is `x`. As in NumPy, any part of `x` that no real array could give, such as an
/// imaginary mean, is dropped.
Result irfft(Context& context, const Array& x, const FftOptions& options = {});

class LazyArray;

namespace lazy {

/// Records `certa::fft` of a lazy array (certa/lazy_array.hpp).
LazyArray fft(const LazyArray& x, const FftOptions& options = {});
/// Records `certa::ifft` of a lazy array.
LazyArray ifft(const LazyArray& x, const FftOptions& options = {});
/// Records `certa::rfft` of a lazy array.
LazyArray rfft(const LazyArray& x, const FftOptions& options = {});
/// Records `certa::irfft` of a lazy array.
LazyArray irfft(const LazyArray& x, const FftOptions& options = {});

}  // namespace lazy
}  // namespace certa
#pragma GCC visibility pop
