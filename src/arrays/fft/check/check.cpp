// Runs the FFT's check, which chirp.hpp derives. It draws a chirp, which is the checksums' weights exp(sign i pi j (j +
// c) / n) with a random offset c. The backend then adds up and compares the checksums of the input and the output of
// each member, which is one transform of the batch.
#include "arrays/fft/check/check.hpp"

#include "arrays/fft/backend.hpp"
#include "arrays/fft/cuda/kernel_list.hpp"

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

runtime::CheckResult check_with_one_chirp(const runtime::Queue& queue, const Batch& batch) {
  // The result lies behind the sums, so that one allocation and one clearing serve both.
  const auto bytes = static_cast<std::int64_t>(batch.members * sizeof(CheckSums) + sizeof(runtime::CheckResult));
  const std::shared_ptr<void> memory = queue.allocate(bytes);
  queue.zero(memory.get(), bytes);
  auto* const sums = static_cast<CheckSums*>(memory.get());
  auto* const result = reinterpret_cast<runtime::CheckResult*>(sums + batch.members);

  const Backend& backend = backend_for(queue);
  const Chirp chirp = random_chirp(batch);
  backend.add_check_sums(queue, batch, chirp, sums);
  backend.compare_check_sums(queue, batch, gauss_sum(batch, chirp), sums, result);
  return queue.verdict(result, std::identity());
}

}  // namespace

Chirp random_chirp(const Batch& batch) {
  return {
      .offsets = {random_offset(batch.lengths[0]), random_offset(batch.lengths[1]), random_offset(batch.lengths[2])}};
}

Complex128 gauss_sum(const Batch& batch, const Chirp& chirp) {
  long double angle = 0;
  for (int axis = 0; axis < max_axes; ++axis) {
    const std::uint64_t offset = chirp.offsets[axis];
    const std::uint64_t length = batch.lengths[axis];
    // The angle is 1 / 4 - c^2 / (4 n) in units of pi. Its period is 2, so c^2 is first reduced exactly, modulo 8 n.
    angle += 0.25L - static_cast<long double>(offset * offset % (8 * length)) / (4 * length);
  }
  return exp_i_pi(angle, batch.sign) * std::sqrt(batch.size());
}

runtime::CheckResult check(const runtime::Queue& queue, const Batch& batch) {
  // A short transform has few chirps to draw from, and costs little to check again.
  constexpr std::int64_t max_points_to_recheck = 1024;
  const int chirps = batch.members * batch.size() <= max_points_to_recheck ? 3 : 1;
  runtime::CheckResult result = check_with_one_chirp(queue, batch);
  for (int chirp = 1; chirp < chirps && !result.failed(); ++chirp) {
    result.worst_ratio = std::max(result.worst_ratio, check_with_one_chirp(queue, batch).worst_ratio);
  }
  return result;
}

bool has_non_finite_input(const runtime::Queue& queue, const Batch& batch) {
  return visit_precision(batch, [&]<class Real>(Real) {
    const FindNonFinite<Real> search{.values = static_cast<const Real*>(batch.input)};
    return queue.reduce(search, batch.members * batch.member_reals(Role::input)).is_inconclusive();
  });
}

}  // namespace certa::arrays::fft
