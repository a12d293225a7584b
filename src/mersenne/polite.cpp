// Arithmetic in short bursts, between which a desktop can draw.
#include <algorithm>
#include <cmath>
#include <thread>

#include "base/stopwatch.hpp"
#include "mersenne/arithmetic.hpp"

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
  mpz_class read(int target) override { return inner_->read(target); }
  void copy(int to, int from) override { inner_->copy(to, from); }
  double settle() override { return inner_->settle(); }

  void square(int target, std::optional<std::int64_t> subtract_bit) override {
    in_burst([&] { inner_->square(target, subtract_bit); });
  }
  void multiply(int target, int factor) override {
    in_burst([&] { inner_->multiply(target, factor); });
  }

 private:
  template <class Step>
  void in_burst(const Step& step) {
    if (queued_ == 0) {
      watch_ = {};
    }
    step();
    if (++queued_ < burst_) {
      return;
    }
    queued_ = 0;
    inner_->settle();
    const double seconds = watch_.seconds();
    burst_ =
        std::clamp<std::int64_t>(std::llround(static_cast<double>(burst_) * burst_seconds / seconds), 1, 2 * burst_);
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds * rest_per_second_of_work));
  }

  std::unique_ptr<Arithmetic> inner_;
  std::int64_t burst_ = 1;
  std::int64_t queued_ = 0;
  base::Stopwatch watch_;
};

}  // namespace

std::unique_ptr<Arithmetic> make_polite(std::unique_ptr<Arithmetic> inner) {
  return std::make_unique<PoliteArithmetic>(std::move(inner));
}

}  // namespace certa::mersenne
