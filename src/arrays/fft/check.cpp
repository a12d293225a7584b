#include "arrays/fft/check.hpp"

#include "arrays/fft/host_sums.hpp"
#include "arrays/fft/kernel_list.hpp"
#include "arrays/fft/transform.hpp"
#include "arrays/fft/turns.hpp"

namespace certa::arrays::fft {
namespace {

using runtime::Queue;

template <class Real>
void sum_on_gpu(const Queue& queue, const Batch& batch, const Chirp& chirp, Sums* totals) {
  const int lanes = batch.lengths[2] >= 32 ? 32 : 1;
  constexpr std::int64_t chunk = 1024;
  const std::int64_t chunks = (batch.lengths[2] + chunk - 1) / chunk;
  const std::int64_t items = batch.members * batch.lengths[0] * batch.lengths[1] * chunks;
  queue.launch(cuda::Grid::covering(items * lanes, 128), SumLaunch<Real>{batch, chirp, totals, lanes, chunk, chunks});
}

/// An offset that is a multiple of the length makes the chirp even, and blind to a wrong sign.
std::int64_t random_offset(std::int64_t length) {
  for (;;) {
    const std::int64_t offset = length % 2 + 2 * static_cast<std::int64_t>(runtime::fresh_seed() % length);
    if (length <= 2 || offset % length != 0) {
      return offset;
    }
  }
}

/// For each axis, root n times exp(s i pi (1 / 4 - c^2 / (4 n))).
Number gauss_sum(const Batch& batch, const Chirp& chirp) {
  long double turns = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const std::uint64_t offset = chirp.offsets[axis];
    const std::uint64_t length = batch.lengths[axis];
    turns += 0.25L - static_cast<long double>(offset * offset % (8 * length)) / (4 * length);
  }
  return turned(turns, batch.sign) * std::sqrt(batch.size());
}

runtime::CheckResult check_once(const Queue& queue, const Batch& batch) {
  const Chirp chirp = random_chirp(batch);
  const auto bytes = static_cast<std::int64_t>((batch.members + 1) * sizeof(Sums));
  const std::shared_ptr<void> memory = queue.allocate(bytes);
  queue.zero(memory.get(), bytes);
  auto* const sums = static_cast<Sums*>(memory.get());
  auto* const findings = reinterpret_cast<runtime::CheckResult*>(sums + batch.members);
  if (queue.on_gpu()) {
    visit_precision(batch, [&]<class Real>(Real) { sum_on_gpu<Real>(queue, batch, chirp, sums); });
  } else {
    sum_on_host(queue, batch, chirp, sums);
  }
  judge(queue, batch, chirp, sums, findings);
  return queue.read(findings);
}

}  // namespace

Chirp random_chirp(const Batch& batch) {
  return {{random_offset(batch.lengths[0]), random_offset(batch.lengths[1]), random_offset(batch.lengths[2])}};
}

void judge(const Queue& queue, const Batch& batch, const Chirp& chirp, const Sums* sums,
           runtime::CheckResult* findings) {
  const Number gauss = gauss_sum(batch, chirp);
  visit_precision(batch, [&]<class Real>(Real) {
    if (queue.on_gpu()) {
      queue.launch(cuda::Grid::covering(batch.members, judge_threads), JudgeLaunch<Real>{batch, sums, gauss, findings});
    } else {
      queue.for_each(batch.members, 100,
                     [&](std::int64_t member) { record_member<Real>(batch, sums[member], gauss, *findings); });
    }
  });
}

runtime::CheckResult check(const Queue& queue, const Batch& batch) {
  // A short transform has few chirps to draw from, and costs little to check again.
  runtime::CheckResult findings = check_once(queue, batch);
  for (int again = batch.members * batch.size() <= 1024 ? 2 : 0; again > 0 && findings.worst_ratio <= 1; --again) {
    findings.worst_ratio = std::max(findings.worst_ratio, check_once(queue, batch).worst_ratio);
  }
  return findings;
}

}  // namespace certa::arrays::fft
