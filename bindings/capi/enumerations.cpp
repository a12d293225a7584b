// Validates the constants of certa.h that a caller passes. The error for a constant of the wrong enumeration says which
// one it belongs to.
#include "capi/enumerations.hpp"

#include <fmt/core.h>

#include "certa/context.hpp"
#include "certa/error.hpp"

namespace certa::capi {
namespace {

// A constant is converted by its place in its enumeration, so certa.h must keep the order of the C++ enumerators.
static_assert(constant_of(DType::uint8) == CERTA_UINT8 && constant_of(DType::int32) == CERTA_INT32 &&
              constant_of(DType::int64) == CERTA_INT64 && constant_of(DType::float32) == CERTA_FLOAT32 &&
              constant_of(DType::float64) == CERTA_FLOAT64 && constant_of(DType::complex64) == CERTA_COMPLEX64 &&
              constant_of(DType::complex128) == CERTA_COMPLEX128);
static_assert(static_cast<Check>(CERTA_CHECK_ON - check_settings.first) == Check::on &&
              static_cast<Check>(CERTA_CHECK_OFF - check_settings.first) == Check::off &&
              static_cast<Check>(CERTA_CHECK_STRICT - check_settings.first) == Check::strict);

/// The enumeration that has this constant, or null.
const Enumeration* owner_of(std::int32_t value) {
  for (const Enumeration* enumeration :
       {&check_settings, &fft_kinds, &fft_norms, &dtypes, &ops, &sides, &triangles, &diagonals, &functions, &operations,
        &reductions, &sparse_formats, &greek_sets, &mersenne_tests, &contracts, &option_types}) {
    if (enumeration->holds(value)) {
      return enumeration;
    }
  }
  return nullptr;
}

std::string describe_constant(std::int32_t value, std::string_view parameter) {
  const Enumeration* const owner = owner_of(value);
  return owner != nullptr ? fmt::format("{} is {}, which in certa.h is {}", parameter, value, owner->meaning)
                          : fmt::format("{} is {}, which is not among the constants for it", parameter, value);
}

}  // namespace

int place_in(const Enumeration& enumeration, std::int32_t value, std::string_view parameter) {
  if (!enumeration.holds(value)) {
    throw Error(ErrorCode::invalid_argument, describe_constant(value, parameter),
                fmt::format("Give a constant from {} ({}) to {} ({}).", enumeration.first_name, enumeration.first,
                            enumeration.last_name, enumeration.last));
  }
  return value - enumeration.first;
}

bool flag(std::int32_t value, std::string_view parameter) {
  if (owner_of(value) != nullptr || value == CERTA_ALL_AXES) {
    throw Error(ErrorCode::invalid_argument, describe_constant(value, parameter), "Give 0 for no, or 1 for yes.");
  }
  return value != 0;
}

}  // namespace certa::capi
