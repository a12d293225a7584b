// Wraps an Arithmetic so that it works in short bursts, between which a desktop on the same device can draw.
#include <algorithm>
#include <cmath>
#include <thread>

#include "base/stopwatch.hpp"
#include "mersenne/arithmetic/arithmetic.hpp"

namespace certa::mersenne {
namespace {

/// A quarter of a frame at 60 Hz.
constexpr double burst_seconds = 0.004;
constexpr double rest_per_second_of_work = 1.0 / 3;

class PoliteArithmetic final : public Arithmetic {
 public:
  explicit PoliteArithmetic(std::unique_ptr<Arithmetic> inner) : inner_(std::move(inner)) {}

  std::string method() const override { return inner_->method() + ", in polite bursts"; }
  void load(int target, const mpz_class& value) override { inner_->load(target, value); }
  mpz_class read(int source) override { return inner_->read(source); }
  void copy(int to, int from) override { inner_->copy(to, from); }
  double synchronize() override { return inner_->synchronize(); }

  void square(int target, std::optional<std::int64_t> subtract_bit) override {
    in_burst([&] { inner_->square(target, subtract_bit); });
  }
  void multiply(int target, int factor) override {
    in_burst([&] { inner_->multiply(target, factor); });
  }

 private:
  /// Runs one operation. If it ends a burst, this waits for the burst, sizes the next by its time, and rests.
  template <class Operation>
  void in_burst(const Operation& operation) {
    if (queued_ == 0) {
      since_burst_began_ = {};
    }
    operation();
    if (++queued_ < burst_size_) {
      return;
    }
    queued_ = 0;
    inner_->synchronize();
    const double seconds = since_burst_began_.seconds();
    const std::int64_t ideal_size = std::llround(static_cast<double>(burst_size_) * burst_seconds / seconds);
    burst_size_ = std::clamp<std::int64_t>(ideal_size, 1, 2 * burst_size_);
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds * rest_per_second_of_work));
  }

  std::unique_ptr<Arithmetic> inner_;
  std::int64_t burst_size_ = 1;
  std::int64_t queued_ = 0;
  base::Stopwatch since_burst_began_;
};

}  // namespace

std::unique_ptr<Arithmetic> make_polite_arithmetic(std::unique_ptr<Arithmetic> inner) {
  return std::make_unique<PoliteArithmetic>(std::move(inner));
}

}  // namespace certa::mersenne
