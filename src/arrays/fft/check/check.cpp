// Runs the FFT's check, which weights.hpp derives. It draws the weights, and the backend then adds up and compares the
// weighted sums of the input and the output of each member, which is one transform of the batch.
#include "arrays/fft/check/check.hpp"

#include <numbers>
#include <numeric>

#include "arrays/fft/backend.hpp"
#include "arrays/fft/cuda/kernel_list.hpp"
#include "math/angles.hpp"

namespace certa::arrays::fft {
namespace {

/// A random offset below 2 `length`, of the length's parity. A multiple of the length is avoided, because it makes the
/// chirp symmetric, w(-j) = w(j), and so blind to a transform of the wrong sign.
std::int64_t random_offset(std::int64_t length) {
  for (;;) {
    const std::int64_t offset = length % 2 + 2 * static_cast<std::int64_t>(runtime::fresh_seed() % length);
    if (length <= 2 || offset % length != 0) {
      return offset;
    }
  }
}

// An entry of a half spectrum is weighted twice, as itself and as its mirror image. The next two draws keep those
// weights from cancelling.

/// A random pole p for which 2 p + 1 is prime to the length. The series is then real or imaginary only at 0 and n / 2.
std::int64_t random_pole(std::int64_t length) {
  for (;;) {
    const auto pole = static_cast<std::int64_t>(runtime::fresh_seed() % length);
    if (std::gcd(2 * pole + 1, length) == 1) {
      return pole;
    }
  }
}

/// From 3/4 to all of the largest share. With equal shares, the series of two axes could cancel each other.
double random_share(double largest) {
  return largest * (1 - 0.25 * std::ldexp(static_cast<double>(runtime::fresh_seed()), -64));
}

AxisWeights random_weights(std::int64_t length, int sign, double series_share) {
  const std::uint64_t offset = random_offset(length);
  // The angle of G is 1 / 4 - c^2 / (4 n) in units of pi. Its period is 2, so c^2 is first reduced exactly, modulo 8 n.
  const long double angle = 0.25L - static_cast<long double>(offset * offset % (8 * length)) / (4 * length);
  const auto radians = static_cast<double>(sign * std::numbers::pi_v<long double> * std::remainder(angle, 2.0L));
  return {.length = length,
          .offset = static_cast<std::int64_t>(offset),
          .pole = random_pole(length),
          .gauss_sum = math::unit_phasor(radians) * std::sqrt(length),
          .series_share = random_share(series_share)};
}

runtime::CheckResult check_once(const runtime::Queue& queue, const Batch& batch) {
  // The result lies behind the sums, so that one allocation and one clearing serve both.
  const auto bytes = static_cast<std::int64_t>(batch.members * sizeof(CheckSums) + sizeof(runtime::CheckResult));
  const std::shared_ptr<void> memory = queue.allocate(bytes);
  queue.zero(memory.get(), bytes);
  auto* const sums = static_cast<CheckSums*>(memory.get());
  auto* const result = reinterpret_cast<runtime::CheckResult*>(sums + batch.members);

  const Backend& backend = backend_for(queue);
  Weights weights{};
  for (int axis = 0; axis < max_axes; ++axis) {
    weights.axes[axis] = random_weights(batch.lengths[axis], batch.sign, series_share_for(batch));
  }
  backend.add_check_sums(queue, batch, weights, sums);
  backend.compare_check_sums(queue, batch, sums, result);
  return queue.verdict(result, std::identity());
}

}  // namespace

runtime::CheckResult check(const runtime::Queue& queue, const Batch& batch) {
  // A short transform has few weights to draw from, and costs little to check again.
  constexpr std::int64_t max_points_to_recheck = 1024;
  const int draws = batch.members * batch.size() <= max_points_to_recheck ? 3 : 1;
  runtime::CheckResult result = check_once(queue, batch);
  for (int draw = 1; draw < draws && !result.failed(); ++draw) {
    result.worst_ratio = std::max(result.worst_ratio, check_once(queue, batch).worst_ratio);
  }
  return result;
}

bool is_suspicious(const Batch& batch, const runtime::CheckResult& result) {
  // Rounding gives a residual of up to about 7 unit roundoffs of the output's norm, at lengths from 16 to 2^24.
  constexpr double unusual_roundings = 10;
  return batch.is_single && !result.failed() && result.worst_ratio > unusual_roundings / roundings_allowed(batch);
}

bool has_non_finite_input(const runtime::Queue& queue, const Batch& batch) {
  return visit_precision(batch, [&]<class Real>(Real) {
    const FindNonFinite<Real> search{.values = static_cast<const Real*>(batch.input)};
    return queue.reduce(search, batch.members * batch.member_reals(Role::input)).is_inconclusive();
  });
}

}  // namespace certa::arrays::fft
