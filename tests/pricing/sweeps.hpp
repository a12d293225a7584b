// What the seeded sweeps over contracts share.
#pragma once

#include <cmath>
#include <initializer_list>
#include <random>
#include <string>

#include "pricing/reference.hpp"

namespace certa::testing {

class Draws {
 public:
  explicit Draws(std::uint64_t seed) : random_(seed) {}

  double uniform(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }
  double log_uniform(double low, double high) { return std::exp(uniform(std::log(low), std::log(high))); }
  bool one_in(int count) { return random_() % count == 0; }
  double pick(std::initializer_list<double> values) { return std::data(values)[random_() % values.size()]; }
  OptionType type() { return one_in(2) ? OptionType::call : OptionType::put; }

 private:
  std::mt19937_64 random_;
};

/// Every input that is given, for a failure's message.
std::string text_of(const Option& option);

/// The weight, in an Asian's average, of the part that is still to come. It is 1 for any other option.
double weight_to_come(const Option& option);

/// A call less a put, or NaN where there is no such parity.
double parity_of(const Option& option);

/// By the reference method that suits the contract, which is no quanto.
ReferencePrice reference_for(Option option);

}  // namespace certa::testing
