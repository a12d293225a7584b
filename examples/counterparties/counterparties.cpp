// The expected loss from defaults of 10,000 counterparties, who each hold one FX forward. The same file runs on the
// CPU and on the GPU.
//
// usage: counterparties [PATHS [STEPS]]
#include <certa/certa.hpp>
#include <iostream>

namespace {

constexpr double years = 5;
constexpr double spot = 1.4;
constexpr double volatility = 0.2;

struct Counterparty {
  double notional;
  double hazard_rate;
};

/// Sums of the loss and of its square, which give the standard error.
struct Loss {
  double sum;
  double squares;

  CERTA_HOST_DEVICE Loss operator+(const Loss& other) const { return {sum + other.sum, squares + other.squares}; }
};

struct LossOnPath {
  const Counterparty* counterparties;
  int steps;

  CERTA_HOST_DEVICE Loss operator()(std::int64_t item, std::int64_t path) const {
    const Counterparty party = counterparties[item];
    const double step = years / steps;
    const double survives_step = std::exp(-party.hazard_rate * step);
    double rate = spot;
    double survival = 1;
    double loss = 0;
    for (int k = 0; k < steps; ++k) {
      const double shock = volatility * std::sqrt(step) * certa::random_normal(item, path, k);
      rate *= std::exp(shock - volatility * volatility * step / 2);
      loss += survival * (1 - survives_step) * std::fmax(party.notional * (rate - spot), 0.0);
      survival *= survives_step;
    }
    return {loss, loss * loss};
  }
};

/// An at-the-money forward's exposure has a closed form, to compare with.
double exact_loss(const Counterparty& party, int steps) {
  double loss = 0;
  for (int k = 1; k <= steps; ++k) {
    const double time = years * k / steps;
    const double defaults = std::exp(-party.hazard_rate * time) * std::expm1(party.hazard_rate * years / steps);
    loss += defaults * std::abs(party.notional) * spot * std::erf(volatility * std::sqrt(time / 8));
  }
  return loss;
}

}  // namespace

int main(int argc, char** argv) {
  const int paths = argc > 1 ? std::stoi(argv[1]) : 1000;
  const int steps = argc > 2 ? std::stoi(argv[2]) : 60;
  std::vector<Counterparty> book(10'000);
  double exact = 0;
  for (int i = 0; i < std::ssize(book); ++i) {
    book[i] = {(i % 7 < 4 ? 1 : -1) * (8e5 + 40 * i), 0.02 * (1 + i % 5)};
    exact += exact_loss(book[i], steps);
  }
  try {
    certa::Context context;
    const certa::FunctorData<Counterparty> placed(context, book);
    const auto [loss, report, slices] =
        certa::transform_reduce(context, {std::ssize(book), paths}, LossOnPath{placed.data(), steps}, Loss{});
    // The counterparties differ, so this errs on the large side.
    const double error = std::sqrt(loss.squares - loss.sum * loss.sum / 10'000 / paths) / paths;
    std::cout << "Expected loss " << loss.sum / paths << " +- " << error << ", exactly " << exact << "\n"
              << report.seconds << " s on " << report.device_name << ", in " << slices.count << " slices of at most "
              << slices.longest_seconds << " s\n";
    return std::abs(loss.sum / paths - exact) < 4 * error ? 0 : 1;
  } catch (const certa::Error& error) {
    std::cerr << error.what() << '\n';
    return certa::exit_status(error.code());
  }
}
