// Arithmetic by GMP's integers, for exponents that are too small for a transform to pay.
#include <map>

#include "mersenne/arithmetic/arithmetic.hpp"
#include "mersenne/arithmetic/numbers.hpp"

namespace certa::mersenne {
namespace {

class ExactArithmetic final : public Arithmetic {
 public:
  explicit ExactArithmetic(std::int64_t exponent) : exponent_(exponent) {}

  std::string method() const override { return "exact integers (GMP)"; }
  void load(int target, const mpz_class& value) override { registers_[target] = value; }
  mpz_class read(int source) override { return registers_[source]; }
  void multiply(int target, int factor) override {
    registers_[target] = reduced(registers_[target] * registers_[factor], exponent_);
  }
  void copy(int to, int from) override { registers_[to] = registers_[from]; }
  double synchronize() override { return 0; }

  void square(int target, std::optional<std::int64_t> subtract_bit) override {
    mpz_class& value = registers_[target];
    const mpz_class subtrahend = subtract_bit ? mpz_class(1) << *subtract_bit : mpz_class(0);
    value = reduced(value * value - subtrahend, exponent_);
  }

 private:
  std::int64_t exponent_;
  std::map<int, mpz_class> registers_;
};

}  // namespace

std::unique_ptr<Arithmetic> make_exact_arithmetic(std::int64_t exponent) {
  return std::make_unique<ExactArithmetic>(exponent);
}

}  // namespace certa::mersenne
