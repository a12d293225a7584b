// All that differs between the CPU and a GPU in a Mersenne test. cpu/ and cuda/ each fill in a Backend. layout.hpp
// defines the transform and its words, and a register is the memory for one residue.
#pragma once

#include <functional>

#include "mersenne/arithmetic/arithmetic.hpp"
#include "runtime/queue.hpp"

namespace certa::mersenne {

struct Backend {
  /// This queue ignores cancellation, because a test must save before it stops. The callers poll its executor instead.
  const runtime::Queue& queue;
  /// The device's transform lengths in words, in rising order.
  std::vector<std::int64_t> lengths{};
  /// Sets up the transform of one of those lengths.
  std::function<std::unique_ptr<Passes>(const Layout&, int registers)> make_passes{};
  /// The words that the device squares in about a twentieth of a second. Divided by a length, this gives the
  /// self-test's default number of iterations.
  std::int64_t self_test_word_iterations = 0;
  /// The stress test's default exponent, whose residue is too large for the device's caches.
  std::int64_t stress_exponent = 0;
  /// Whether the arithmetic rests between short bursts, so that a desktop stays responsive.
  bool is_polite = false;

  /// Returns what `choose_lengths` does, or only `no_transform` for a small exponent.
  std::vector<std::int64_t> lengths_for(std::int64_t exponent, std::int64_t wanted) const;
  std::unique_ptr<Arithmetic> make_arithmetic(std::int64_t exponent, std::int64_t length, int registers,
                                              ChecksumScope scope) const;
};

/// The back end of the queue's device. Of `options`, it takes `shared_memory_limit` and `polite`.
Backend backend_for(const runtime::Queue& queue, const MersenneOptions& options = {});

Backend cpu_backend(const runtime::Queue& queue, const MersenneOptions& options);
Backend cuda_backend(const runtime::Queue& queue, const MersenneOptions& options);

/// Whether the context was free to choose its device, and found no GPU to use.
bool fell_back_to_cpu(const runtime::Executor& executor);

}  // namespace certa::mersenne
