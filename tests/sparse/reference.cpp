#include "sparse/reference.hpp"

namespace certa::testing {

TestEntries random_entries(std::mt19937_64& random, DType dtype, const Shape& shape, std::int64_t count, double skew,
                           Flavour flavour) {
  count = shape[0] * shape[1] == 0 ? 0 : count;
  TestEntries entries{.shape = shape,
                      .rows = Indices(count),
                      .columns = Indices(count),
                      .values = random_array(random, dtype, {count}, flavour)};
  std::uniform_real_distribution<double> uniform;
  for (std::int64_t k = 0; k < count; ++k) {
    entries.rows[k] = static_cast<std::int32_t>(std::pow(uniform(random), skew) * static_cast<double>(shape[0]));
    entries.columns[k] = static_cast<std::int32_t>(random() % shape[1]);
  }
  return entries;
}

Values reference_product(Context& context, const TestEntries& a, Op op, const Values& x, std::int64_t width) {
  using Long = std::complex<long double>;
  const Values values = values_of(context, a.values);
  const Indices& targets = op == Op::none ? a.rows : a.columns;
  const Indices& sources = op == Op::none ? a.columns : a.rows;
  std::vector<Long> y(a.shape[op == Op::none ? 0 : 1] * width);
  for (std::size_t k = 0; k < values.size(); ++k) {
    for (std::int64_t c = 0; c < width; ++c) {
      y[targets[k] * width + c] +=
          Long(op == Op::adjoint ? std::conj(values[k]) : values[k]) * Long(x[sources[k] * width + c]);
    }
  }
  return {y.begin(), y.end()};
}

}  // namespace certa::testing
