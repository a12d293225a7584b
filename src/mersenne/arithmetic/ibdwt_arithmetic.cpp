// Arithmetic modulo 2^p - 1 by the irrational-base discrete weighted transform (IBDWT, layout.hpp). This file queues a
// device's passes (passes.hpp), and checks the record that each column pass leaves.
//
// Besides the round-off error, a record holds an exact checksum of the words x_j before and after the carries. The
// checksum is two sums modulo a prime m. Word j starts at bit o_j and has the weight 2^(e_j / N), and g^N = 2 modulo m.
//
//   transform sum   W = sum of x_j g^e_j   The weighted convolution squares it. This checks the FFTs and the rounding.
//   value sum       V = sum of x_j 2^o_j   It is the number itself, which carrying changes only by 2^p - 1 times the
//                                          top carry, the one out of the last word. This checks the carries, and the
//                                          transfers to and from the host.
#include <fmt/core.h>

#include <utility>

#include "certa/error.hpp"
#include "math/hash.hpp"
#include "mersenne/arithmetic/arithmetic.hpp"
#include "mersenne/arithmetic/numbers.hpp"

namespace certa::mersenne {
namespace {

/// These two reduce into [0, m).
std::int64_t modulo_m(std::int64_t value) { return (value % checksum_modulus + checksum_modulus) % checksum_modulus; }

std::int64_t modulo_m(const mpz_class& value) {
  return static_cast<std::int64_t>(remainder_of(value, checksum_modulus));
}

/// A record's sums are doubled, so this multiplies by the inverse of 2.
std::int64_t sum_in(const PassRecord& record, PassRecord::Sum which) {
  return modulo_m(modulo_m(record.sums[which]) * ((checksum_modulus + 1) / 2));
}

class IbdwtArithmetic final : public Arithmetic {
 public:
  IbdwtArithmetic(const Layout& layout, std::unique_ptr<Passes> passes, ChecksumScope scope)
      : layout_(layout),
        passes_(std::move(passes)),
        checks_squarings_(scope == ChecksumScope::every_squaring),
        digits_(layout.length()),
        mersenne_modulo_m_(modulo_m(checksum_power(2, layout.exponent()) - 1)) {}

  std::string method() const override { return "weighted FP64 transform, " + passes_->description(); }

  void load(int target, const mpz_class& value) override {
    const int multiples_of_mersenne = layout_.split(value, digits_);
    on_device([&] { passes_->upload_digits(digits_); });
    run_columns(target, {.kind = ColumnJob::load, .checksum = true},
                modulo_m(modulo_m(value) + multiples_of_mersenne * mersenne_modulo_m_));
  }

  mpz_class read(int source) override {
    run_columns(source, {.kind = ColumnJob::read, .checksum = true}, 0);
    synchronize();
    on_device([&] { passes_->download_digits(digits_); });
    mpz_class value = layout_.join(digits_);
    require_checksum("the residue that the host received", modulo_m(value), last_value_sum_);
    return reduced(std::move(value), layout_.exponent());
  }

  void square(int target, std::optional<std::int64_t> subtract_bit) override {
    on_device([&] { passes_->square_rows(target); });
    ++squarings_since_transfer_;
    const ColumnJob job{.kind = ColumnJob::carry, .checksum = checks_squarings_};
    if (subtract_bit) {
      run_columns(target, layout_.subtracting(*subtract_bit, job), checksum_power(2, *subtract_bit));
    } else {
      run_columns(target, job, 0);
    }
  }

  void multiply(int target, int factor) override {
    on_device([&] { passes_->multiply_rows(target, factor); });
    run_columns(target, {.kind = ColumnJob::carry}, 0);
  }

  void copy(int to, int from) override { passes_->copy(to, from); }

  double synchronize() override {
    std::vector<PassRecord> records;
    on_device([&] { records = passes_->collect_records(); });
    const std::vector<PendingPass> pending = std::exchange(pending_, {});
    for (std::size_t i = 0; i < records.size(); ++i) {
      check_carries_arrived(records[i], pending[i]);
      check_roundoff(records[i], pending[i]);
      if (checks_squarings_ || pending[i].kind != ColumnJob::carry) {
        check_sums(records[i], pending[i]);
      }
    }
    return max_roundoff_;
  }

 private:
  /// What the host knows of a column pass whose record it has yet to see.
  struct PendingPass {
    ColumnJob::Kind kind;
    /// The value that the pass loads or subtracts, modulo m.
    std::int64_t operand;
    std::int64_t squarings_since_transfer;
  };

  /// The stream reports a kernel that did not run as check_failed, from whichever call waits next. That is a fault like
  /// any other, so it becomes one here, and the test rolls back and goes on.
  template <class Call>
  void on_device(const Call& call) {
    try {
      call();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::check_failed) {
        throw;
      }
      pending_.clear();
      passes_->reset();
      fail({.counter = &MersenneFaults::stuck,
            .description = error.message(),
            .signature = std::hash<std::string>()(error.message())});
    }
  }

  void run_columns(int target, const ColumnJob& job, std::int64_t operand) {
    on_device([&] { passes_->run_columns(target, job); });
    if (job.kind != ColumnJob::carry) {
      squarings_since_transfer_ = 0;
    }
    pending_.push_back({.kind = job.kind, .operand = operand, .squarings_since_transfer = squarings_since_transfer_});
    if (pending_.size() == Passes::max_records) {
      synchronize();
    }
  }

  [[noreturn]] void fail(Fault fault) {
    max_roundoff_ = 0;
    throw std::move(fault);
  }

  void require_checksum(std::string_view subject, std::int64_t found, std::int64_t expected) {
    if (found != expected) {
      fail({.counter = &MersenneFaults::checksum,
            .description = fmt::format("the checksum of {} is {}, not {}", subject, found, expected),
            .signature = math::random_word(found, expected)});
    }
  }

  void check_carries_arrived(const PassRecord& record, const PendingPass& pass) {
    if (pass.kind != ColumnJob::load && record.carry_status != PassRecord::wrapped_around) {
      fail({.counter = &MersenneFaults::stuck,
            .description = record.carry_status == PassRecord::not_recorded
                               ? "a pass on the GPU left no record"
                               : "a block of the GPU never received its carries",
            .signature = record.carry_status});
    }
  }

  void check_roundoff(const PassRecord& record, const PendingPass& pass) {
    const double roundoff = roundoff_in(record);
    if (!(roundoff <= roundoff_limit)) {
      fail({.counter = &MersenneFaults::roundoff,
            .description = fmt::format("the round-off is {:.4f}, above the limit of {}", roundoff, roundoff_limit),
            .signature = math::random_word(record.roundoff_bits, pass.squarings_since_transfer)});
    }
    max_roundoff_ = std::max(max_roundoff_, roundoff);
  }

  void check_sums(const PassRecord& record, const PendingPass& pass) {
    const std::int64_t value_sum = sum_in(record, PassRecord::value_after);
    if (pass.kind == ColumnJob::load) {
      require_checksum("the residue that the device received", value_sum, pass.operand);
    } else {
      if (checks_squarings_) {
        const std::int64_t expected =
            pass.kind == ColumnJob::read ? last_transform_sum_ : modulo_m(last_transform_sum_ * last_transform_sum_);
        require_checksum("the transform", sum_in(record, PassRecord::transform_before), expected);
      }
      // A fault can leave a carry that no integer type holds, and converting that would be undefined.
      const std::int64_t top_carry =
          std::abs(record.top_carry) < 0x1p53 ? modulo_m(static_cast<std::int64_t>(record.top_carry)) : 0;
      require_checksum(
          "the carries", value_sum,
          modulo_m(sum_in(record, PassRecord::value_before) - top_carry * mersenne_modulo_m_ - pass.operand));
    }
    // A read leaves the register's words as they were.
    if (pass.kind != ColumnJob::read) {
      last_transform_sum_ = sum_in(record, PassRecord::transform_after);
    }
    last_value_sum_ = value_sum;
  }

  Layout layout_;
  std::unique_ptr<Passes> passes_;
  bool checks_squarings_;
  std::vector<std::int32_t> digits_;
  std::vector<PendingPass> pending_;
  std::int64_t mersenne_modulo_m_;
  /// W and V after the last pass that was checked.
  std::int64_t last_transform_sum_ = 0;
  std::int64_t last_value_sum_ = 0;
  std::int64_t squarings_since_transfer_ = 0;
  double max_roundoff_ = 0;
};

}  // namespace

std::unique_ptr<Arithmetic> make_ibdwt_arithmetic(const Layout& layout, std::unique_ptr<Passes> passes,
                                                  ChecksumScope scope) {
  return std::make_unique<IbdwtArithmetic>(layout, std::move(passes), scope);
}

}  // namespace certa::mersenne
