// Runs the FFT's check, which compares checksums of the input and the output. chirp.hpp derives it, and defines their
// weights (the chirp) and the Gauss sum G.
#pragma once

#include <numbers>

#include "arrays/fft/check/chirp.hpp"
#include "runtime/queue.hpp"

namespace certa::arrays::fft {

/// Reads the batch's input and output once more, and checks each of its transforms on its own.
runtime::CheckResult check(const runtime::Queue& queue, const Batch& batch);

/// Whether the batch's input, which is on the queue's device, holds NaN or infinity.
bool has_non_finite_input(const runtime::Queue& queue, const Batch& batch);

Chirp random_chirp(const Batch& batch);
/// The factor G between the two checksums.
Complex128 gauss_sum(const Batch& batch, const Chirp& chirp);

/// exp(sign i pi angle), computed in extended precision.
inline Complex128 exp_i_pi(long double angle, int sign) {
  const long double radians = sign * std::numbers::pi_v<long double> * angle;
  return {static_cast<double>(std::cos(radians)), static_cast<double>(std::sin(radians))};
}

}  // namespace certa::arrays::fft
