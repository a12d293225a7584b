#include <map>

#include "mersenne/arithmetic.hpp"

namespace certa::mersenne {
namespace {

class ExactArithmetic final : public Arithmetic {
 public:
  explicit ExactArithmetic(std::int64_t exponent) : exponent_(exponent) {}

  std::string method() const override { return "exact integers (GMP)"; }
  void load(int target, const mpz_class& value) override { registers_[target] = value; }
  mpz_class read(int target) override { return registers_[target]; }
  void multiply(int target, int factor) override {
    registers_[target] = reduced(registers_[target] * registers_[factor], exponent_);
  }
  void copy(int to, int from) override { registers_[to] = registers_[from]; }
  double settle() override { return 0; }

  void square(int target, std::optional<std::int64_t> subtract_bit) override {
    mpz_class& value = registers_[target];
    value = reduced(value * value - (subtract_bit ? mpz_class(1) << *subtract_bit : mpz_class(0)), exponent_);
  }

 private:
  std::int64_t exponent_;
  std::map<int, mpz_class> registers_;
};

}  // namespace

mpz_class reduced(mpz_class value, std::int64_t exponent) {
  while (value < 0 || static_cast<std::int64_t>(mpz_sizeinbase(value.get_mpz_t(), 2)) > exponent) {
    const mpz_class high = value >> exponent;
    mpz_fdiv_r_2exp(value.get_mpz_t(), value.get_mpz_t(), exponent);
    value += high;
  }
  if (static_cast<std::int64_t>(mpz_scan0(value.get_mpz_t(), 0)) == exponent) {
    value = 0;
  }
  return value;
}

mpz_class rotated(const mpz_class& value, std::int64_t bits, std::int64_t exponent) {
  return reduced(value << bits, exponent);
}

std::uint64_t fingerprint(const mpz_class& value) { return mpz_fdiv_ui(value.get_mpz_t(), 0xffffffffffffffc5); }

std::unique_ptr<Arithmetic> make_exact_arithmetic(std::int64_t exponent) {
  return std::make_unique<ExactArithmetic>(exponent);
}

}  // namespace certa::mersenne
