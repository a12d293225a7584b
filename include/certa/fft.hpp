// Fourier transforms of any length along one to three axes, with NumPy's conventions. The other axes
// are a batch. Inputs are never overwritten, and every member of the batch is checked.
#pragma once

#include <optional>
#include <vector>

#include "certa/context.hpp"
#include "certa/result.hpp"

#pragma GCC visibility push(default)
namespace certa {

/// Which direction is divided by n; `ortho` divides both by its square root.
enum class FftNorm { backward, ortho, forward };

/// Mathematica's {a, b}: v[s] = n^((a - 1) / 2) sum u[r] exp(2 pi i b r s / n). The inverse needs a b
/// that is coprime to n.
struct FourierParameters {
  double a = 0;
  int b = 1;
};

struct FftOptions {
  /// Negative axes count from the end. In a real transform the last one named is the halved one.
  std::vector<int> axes{-1};
  FftNorm norm = FftNorm::backward;
  /// In place of `norm` and NumPy's sign. Not for real transforms.
  std::optional<FourierParameters> parameters{};
  /// For `irfft`: the real length along the last axis. 0 means 2 (m - 1), for m frequencies.
  std::int64_t length = 0;
};

/// Of a real or complex array. The result is complex, of the same precision.
Result fft(Context& context, const Array& x, const FftOptions& options = {});
Result ifft(Context& context, const Array& x, const FftOptions& options = {});

/// Of a real array: the first n / 2 + 1 frequencies.
Result rfft(Context& context, const Array& x, const FftOptions& options = {});
/// As in NumPy, any part of the input that no real array could give, such as an imaginary mean, is dropped.
Result irfft(Context& context, const Array& x, const FftOptions& options = {});

}  // namespace certa
#pragma GCC visibility pop
