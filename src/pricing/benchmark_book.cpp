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
      value = low + (high - low) * 0x1p-53 * static_cast<double>(math::random_word(column_seed, row++) >> 11);
    }
    return column;
  };
  const auto filled = [&]<class T>(T value) {
    Array column = Array::empty(dtype_of<T>(), {rows});
    std::fill_n(column.values<T>().begin(), rows, value);
    return column;
  };
  return {filled(Contract::asian_arithmetic),
          filled(OptionType::call),
          uniform(25, 35),
          uniform(20, 40),
          uniform(0.1, 10),
          uniform(0.04, 0.1),
          uniform(0.02, 0.06),
          uniform(0.1, 0.5)};
}

}  // namespace certa
