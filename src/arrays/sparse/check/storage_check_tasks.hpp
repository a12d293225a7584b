// The tasks of storage_check.hpp, which multiplies a stored matrix by random weights and compares each row's result
// with a sum over the original entries.
#pragma once

#include "arrays/sparse/check/checksum_tasks.hpp"
#include "math/checksum.hpp"
#include "runtime/check_result.hpp"

namespace certa::arrays::sparse {

template <class T>
struct FillWithWeights {
  RandomWeights weights;
  T* x;

  CERTA_INLINE void operator()(std::int64_t j) const { x[j] = narrow<T>(from_complex<Wide<T>>({weights[j], 0})); }
};

/// Compares element i of the stored matrix's product with the same sum over the entries.
template <class T>
struct CompareRows {
  using Value = runtime::CheckResult;
  const LineSums* expected;
  const T* y;
  double relative_error;
  double absolute_error;
  /// What to report of a row whose norm is beyond the range of T.
  runtime::Doubt doubt_if_out_of_range;

  CERTA_INLINE Value operator()(std::int64_t i) const {
    const LineSums row = expected[i];
    const double norm = row.field[LineSums::magnitudes];
    if (!(norm < precision_of<T>().largest)) {
      return Value::in_doubt(doubt_if_out_of_range);
    }
    const Complex<double> sum{row.field[LineSums::real], row.field[LineSums::imaginary]};
    return Value::of(magnitude(to_complex(widen(y[i])) - sum), relative_error * norm + absolute_error);
  }
};

/// The sum of a hash of each stored value, less the same of each exported one. It is 0 if the export only moved them,
/// even where a huge value or NaN leaves the products in doubt.
template <class T>
struct BalanceValues {
  struct Value {
    std::uint64_t balance;

    CERTA_INLINE void merge(const Value& other) { balance += other.balance; }
  };
  const T* stored;
  const T* exported;

  CERTA_INLINE Value operator()(std::int64_t k) const {
    return {.balance = mix(checksum_term(T(stored[k]), 0)) - mix(checksum_term(T(exported[k]), 0))};
  }
};

}  // namespace certa::arrays::sparse
