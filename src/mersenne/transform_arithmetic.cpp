// Sequences a back end's passes, and verifies their records.
//
// The checksum has two halves, both modulo a prime m. With g^N = 2, W(x) = sum x_j g^e_j is squared by
// the weighted convolution, which checks transform and rounding. V(x) = sum x_j 2^o_j is the residue
// itself, which carrying changes only by the top carry times 2^p - 1.
#include <fmt/core.h>

#include <bit>
#include <utility>

#include "math/hash.hpp"
#include "mersenne/arithmetic.hpp"

namespace certa::mersenne {
namespace {

std::int64_t modulo(std::int64_t value) { return (value % checksum_modulus + checksum_modulus) % checksum_modulus; }

std::int64_t modulo(const mpz_class& value) {
  return static_cast<std::int64_t>(mpz_fdiv_ui(value.get_mpz_t(), checksum_modulus));
}

class TransformArithmetic final : public Arithmetic {
 public:
  TransformArithmetic(const Layout& layout, std::unique_ptr<Passes> passes, bool checksum)
      : layout_(layout),
        passes_(std::move(passes)),
        checksum_(checksum),
        digits_(layout.length()),
        mersenne_(modulo(checksum_power(2, layout.exponent()) - 1)) {}

  std::string method() const override { return "weighted FP64 transform, " + passes_->shape(); }

  void load(int target, const mpz_class& value) override {
    const int wraps = layout_.split(value, digits_);
    passes_->put_digits(digits_);
    run_columns(target, {ColumnJob::load, true}, modulo(modulo(value) + wraps * mersenne_));
  }

  mpz_class read(int target) override {
    run_columns(target, {ColumnJob::read, true}, 0);
    settle();
    passes_->get_digits(digits_);
    mpz_class value = layout_.join(digits_);
    require("the residue that the host received", modulo(value), last_value_);
    return reduced(std::move(value), layout_.exponent());
  }

  void square(int target, std::optional<std::int64_t> subtract_bit) override {
    const ColumnJob job{ColumnJob::carry, checksum_};
    passes_->square_rows(target);
    ++age_;
    run_columns(target, subtract_bit ? layout_.subtracting(*subtract_bit, job) : job,
                subtract_bit ? checksum_power(2, *subtract_bit) : 0);
  }

  void multiply(int target, int factor) override {
    passes_->multiply_rows(target, factor);
    run_columns(target, {}, 0);
  }

  void copy(int to, int from) override { passes_->copy(to, from); }

  double settle() override {
    const std::vector<PassRecord> records = passes_->collect();
    const std::vector<Expected> expected = std::exchange(pending_, {});
    for (std::size_t i = 0; i < records.size(); ++i) {
      verify(records[i], expected[i]);
    }
    return roundoff_;
  }

 private:
  /// `value` is that of the residue loaded, or of the amount subtracted, modulo m.
  struct Expected {
    ColumnJob::Kind kind;
    std::int64_t value;
    /// Squarings since the last transfer.
    std::int64_t age;
  };

  void run_columns(int target, const ColumnJob& job, std::int64_t value) {
    passes_->columns(target, job);
    age_ = job.kind == ColumnJob::carry ? age_ : 0;
    pending_.push_back({job.kind, value, age_});
    if (pending_.size() == Passes::max_records) {
      settle();
    }
  }

  [[noreturn]] void fail(Fault fault) {
    roundoff_ = 0;
    throw std::move(fault);
  }

  void require(std::string_view what, std::int64_t found, std::int64_t expected) {
    if (found != expected) {
      fail({&MersenneFaults::checksum, fmt::format("the checksum of {} is {}, not {}", what, found, expected),
            math::random_word(found, expected)});
    }
  }

  void verify(const PassRecord& record, const Expected& expected) {
    const auto roundoff = std::bit_cast<double>(std::uint64_t{record.roundoff_bits} << 32);
    if (expected.kind != ColumnJob::load && record.carries != PassRecord::came_round) {
      fail({&MersenneFaults::stuck,
            record.carries == PassRecord::never_ran ? "a kernel never ran"
                                                    : "a block of the GPU never received its carries",
            record.carries});
    }
    if (!(roundoff <= roundoff_limit)) {
      fail({&MersenneFaults::roundoff,
            fmt::format("the round-off is {:.4f}, above the limit of {}", roundoff, roundoff_limit),
            math::random_word(record.roundoff_bits, expected.age)});
    }
    roundoff_ = std::max(roundoff_, roundoff);
    if (!checksum_ && expected.kind == ColumnJob::carry) {
      return;
    }
    const auto sum = [&](PassRecord::Sum which) {
      return modulo(modulo(record.sums[which]) * (checksum_modulus / 2 + 1));
    };
    if (expected.kind == ColumnJob::load) {
      require("the residue that the device received", sum(PassRecord::value_after), expected.value);
    } else {
      const std::int64_t transformed =
          expected.kind == ColumnJob::read ? last_transform_ : modulo(last_transform_ * last_transform_);
      if (checksum_) {
        require("the transform", sum(PassRecord::transform_before), transformed);
      }
      const std::int64_t top_carry =
          std::abs(record.top_carry) < 0x1p53 ? modulo(static_cast<std::int64_t>(record.top_carry)) : 0;
      require("the carries", sum(PassRecord::value_after),
              modulo(sum(PassRecord::value_before) - top_carry * mersenne_ - expected.value));
    }
    last_transform_ = expected.kind == ColumnJob::read ? last_transform_ : sum(PassRecord::transform_after);
    last_value_ = sum(PassRecord::value_after);
  }

  Layout layout_;
  std::unique_ptr<Passes> passes_;
  bool checksum_;
  std::vector<std::int32_t> digits_;
  std::vector<Expected> pending_;
  /// 2^p - 1, and W and V of the latest digits, all modulo m.
  std::int64_t mersenne_;
  std::int64_t last_transform_ = 0;
  std::int64_t last_value_ = 0;
  std::int64_t age_ = 0;
  double roundoff_ = 0;
};

}  // namespace

std::unique_ptr<Arithmetic> make_transform_arithmetic(const Layout& layout, std::unique_ptr<Passes> passes,
                                                      bool checksum) {
  return std::make_unique<TransformArithmetic>(layout, std::move(passes), checksum);
}

}  // namespace certa::mersenne
