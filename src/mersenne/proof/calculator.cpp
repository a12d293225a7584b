#include "mersenne/proof/calculator.hpp"

#include <bit>

#include "platform/signals.hpp"

namespace certa::mersenne {
namespace {

enum Register { result, operand, registers };
constexpr int tries = 3;

Error cancellation() {
  return {ErrorCode::cancelled, "the proof: cancelled before it finished", "Run it again for a result."};
}

}  // namespace

Calculator::Calculator(runtime::Executor& executor, Backend backend, std::int64_t exponent,
                       const MersenneOptions& options)
    : executor_(executor),
      backend_(std::move(backend)),
      exponent_(exponent),
      options_{.fft_length = options.fft_length, .on_notice = options.on_notice},
      lengths_(backend_.lengths_for(exponent, options.fft_length)) {}

mpz_class Calculator::power_times(const mpz_class& base, std::uint64_t power, const mpz_class& factor) {
  if (executor_.take_cancellation() || platform::interrupted()) {
    throw cancellation();
  }
  for (int attempt = 1;; ++attempt) {
    if (!arithmetic_) {
      arithmetic_ = backend_.make_arithmetic(exponent_, lengths_.front(), registers, false);
    }
    try {
      arithmetic_->load(operand, power == 0 ? 1 : base);
      arithmetic_->copy(result, operand);
      for (int bit = static_cast<int>(std::bit_width(power)) - 2; bit >= 0; --bit) {
        arithmetic_->square(result, std::nullopt);
        if ((power >> bit & 1) != 0) {
          arithmetic_->multiply(result, operand);
        }
      }
      arithmetic_->load(operand, factor);
      arithmetic_->multiply(result, operand);
      return arithmetic_->read(result);
    } catch (const Fault& fault) {
      if (attempt == tries) {
        throw base::failed_check("the proof", executor_.device(), fault.what);
      }
      tell(options_, "warning: " + fault.what + "; that step of the proof is done again");
      arithmetic_.reset();
      lengths_.erase(lengths_.begin(), lengths_.begin() + (attempt > 1 && lengths_.size() > 1 ? 1 : 0));
    }
  }
}

mpz_class Calculator::squared(const mpz_class& start, std::int64_t from, std::int64_t to, const Keeper& keeper) {
  arithmetic_.reset();
  options_.iterations = to;
  Run run(executor_, State{exponent_, MersenneTest::prp, from, 0, std::make_shared<mpz_class>(start), 0, {}, true},
          options_, assignment);
  run.keeper = keeper;
  try {
    verdict = run.attempt(backend_);
  } catch (const Error& error) {
    throw error.code() == ErrorCode::cancelled ? cancellation() : error;
  }
  status = run.status();
  return run.state().residue();
}

}  // namespace certa::mersenne
