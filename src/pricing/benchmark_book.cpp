// The seeded book of Asian calls on which certa's speed is measured.
#include <algorithm>

#include "certa/pricing.hpp"
#include "math/hash.hpp"

namespace certa {

OptionBook benchmark_book(std::int64_t rows, std::uint64_t seed) {
  std::uint64_t columns_made = 0;
  const auto uniform = [&](double low, double high) {
    Array column = Array::empty(DType::float64, {rows});
    const std::uint64_t column_seed = math::random_word(seed, columns_made++);
    std::uint64_t row = 0;
    for (double& value : column.values<double>()) {
      const auto top_53_bits = static_cast<double>(math::random_word(column_seed, row++) >> 11);
      value = low + (high - low) * 0x1p-53 * top_53_bits;
    }
    return column;
  };
  const auto filled = [&]<class T>(T value) {
    Array column = Array::empty(dtype_of<T>(), {rows});
    std::fill_n(column.values<T>().begin(), rows, value);
    return column;
  };
  return {.contract = filled(Contract::asian_arithmetic),
          .type = filled(OptionType::call),
          .spot = uniform(25, 35),
          .strike = uniform(20, 40),
          .expiry = uniform(0.1, 10),
          .rate = uniform(0.04, 0.1),
          .dividend = uniform(0.02, 0.06),
          .volatility = uniform(0.1, 0.5)};
}

}  // namespace certa
