// Proves a device by known answers, and then prices 100,000 Asian options on it.
#include <algorithm>
#include <certa/doctor.hpp>
#include <certa/pricing.hpp>
#include <cmath>
#include <iostream>

int main(int argc, char** argv) try {
  const certa::Diagnosis diagnosis = certa::doctor(certa::Device::parse(argc > 1 ? argv[1] : "auto"));
  if (diagnosis.problem) {
    throw certa::Error(*diagnosis.problem);
  }
  std::cout << to_string(diagnosis.selected) << " has computed known answers\n";

  certa::Context context(diagnosis.selected);
  const certa::Prices prices = certa::price(context, certa::benchmark_book(100'000));
  const auto is_finite = [](double value) { return std::isfinite(value); };
  std::cout << std::ranges::count_if(prices.value.values<double>(), is_finite) << " finite prices in "
            << 1e3 * prices.report.seconds << " ms, check " << name(prices.report.outcome) << '\n'
            << "largest error bound " << std::ranges::max(prices.error_bound.values<double>()) << '\n';
} catch (const certa::Error& error) {
  std::cerr << error.what() << '\n';
  return certa::exit_status(error.code());
}
