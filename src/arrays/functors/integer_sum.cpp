// The error for an exact sum of a functor's integers that does not fit the type which the user asked for.
#include "certa/detail/integer_sum.hpp"

#include <fmt/core.h>

#include "certa/error.hpp"

namespace certa::detail {

void throw_integer_overflow(const char* operation, IntegerSum sum, int bits, bool is_signed) {
  const __int128 value = static_cast<__int128>(sum.high) << 64 | sum.low;
  const bool fits_int64 = IntegerSum(static_cast<std::int64_t>(sum.low)) == sum;
  throw Error(ErrorCode::invalid_input,
              fmt::format("{}: integer overflow: the sum {} does not fit the initial value's type, {}int{}", operation,
                          value, is_signed ? "" : "u", bits),
              fmt::format("Write the initial value as {}. If the sum is meant to wrap, as a hash does, pass a merge of "
                          "your own.",
                          fits_int64 ? "std::int64_t{0}" : "0.0"));
}

}  // namespace certa::detail
