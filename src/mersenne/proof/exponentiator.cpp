// The powers modulo 2^p - 1 that proofs need (exponentiator.hpp). A register is the device's memory for one residue
// (arithmetic/arithmetic.hpp).
#include "mersenne/proof/exponentiator.hpp"

#include <fmt/core.h>

#include <bit>

namespace certa::mersenne {
namespace {

constexpr int result_register = 0;
constexpr int operand_register = 1;
constexpr int register_count = 2;
constexpr int max_tries = 3;

}  // namespace

Exponentiator::Exponentiator(Backend backend, std::int64_t exponent, const MersenneOptions& options,
                             Assignment assignment)
    : backend_(std::move(backend)),
      exponent_(exponent),
      options_{.fft_length = options.fft_length, .on_notice = options.on_notice},
      assignment_(std::move(assignment)),
      lengths_(backend_.lengths_for(exponent, options.fft_length)) {}

Error Exponentiator::cancelled_error() const {
  return {ErrorCode::cancelled, fmt::format("{}: cancelled before it finished", backend_.queue.operation()),
          "Run it again for a result."};
}

void Exponentiator::throw_if_cancelled() const {
  if (take_stop_request(backend_.queue.executor())) {
    throw cancelled_error();
  }
}

mpz_class Exponentiator::power_times(const mpz_class& base, std::uint64_t power, const mpz_class& factor) {
  for (int tries = 1;; ++tries) {
    try {
      return try_power_times(base, power, factor);
    } catch (const Fault& fault) {
      if (tries == max_tries) {
        throw base::failed_check(backend_.queue.operation(), backend_.queue.device(),
                                 fmt::format("a step of the proof failed {} times: {}", tries, fault.description));
      }
      notify(options_, "warning: " + fault.description + "; that step of the proof is done again");
      arithmetic_.reset();
      // A second fault in the same step is likely to be round-off, which a longer transform cures.
      if (tries > 1 && lengths_.size() > 1) {
        lengths_.erase(lengths_.begin());
      }
    }
  }
}

/// This is binary exponentiation, from the highest bit down.
mpz_class Exponentiator::try_power_times(const mpz_class& base, std::uint64_t power, const mpz_class& factor) {
  throw_if_cancelled();
  if (!arithmetic_) {
    arithmetic_ = backend_.make_arithmetic(exponent_, lengths_.front(), register_count, ChecksumScope::transfers);
  }
  const auto end_operation = [this] {
    if (slices_.ends_slice(*arithmetic_)) {
      throw_if_cancelled();
    }
  };
  arithmetic_->load(operand_register, power == 0 ? 1 : base);
  arithmetic_->copy(result_register, operand_register);
  end_operation();
  for (int bit = static_cast<int>(std::bit_width(power)) - 2; bit >= 0; --bit) {
    arithmetic_->square(result_register, std::nullopt);
    end_operation();
    if ((power >> bit & 1) != 0) {
      arithmetic_->multiply(result_register, operand_register);
      end_operation();
    }
  }
  arithmetic_->load(operand_register, factor);
  arithmetic_->multiply(result_register, operand_register);
  end_operation();
  return arithmetic_->read(result_register);
}

mpz_class Exponentiator::square_repeatedly(const mpz_class& start, std::int64_t from, std::int64_t to,
                                           const SnapshotSink& sink) {
  // The run allocates registers of its own.
  arithmetic_.reset();
  options_.iterations = to;
  const State first{.exponent = exponent_,
                    .test = MersenneTest::prp,
                    .iteration = from,
                    .shifted = std::make_shared<mpz_class>(start)};
  Run run(backend_.queue.executor(), first, options_, assignment_);
  run.snapshot_sink = sink;
  try {
    last_report_ = run.attempt(backend_);
  } catch (const Error& error) {
    // The run's own message would speak of a test and of its checkpoint.
    throw error.code() == ErrorCode::cancelled ? cancelled_error() : error;
  }
  last_status_ = run.status();
  return run.state().residue();
}

}  // namespace certa::mersenne
