#include "capi/enumerations.hpp"

#include <fmt/core.h>

#include "certa/error.hpp"

namespace certa::capi {
namespace {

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

std::string describe(std::int32_t value, std::string_view parameter) {
  const Enumeration* const owner = owner_of(value);
  return owner != nullptr ? fmt::format("{} is {}, which in certa.h is {}", parameter, value, owner->meaning)
                          : fmt::format("{} is {}", parameter, value);
}

}  // namespace

int place_in(const Enumeration& enumeration, std::int32_t value, std::string_view parameter) {
  if (!enumeration.holds(value)) {
    throw Error(ErrorCode::invalid_argument, describe(value, parameter),
                fmt::format("Give a constant from {} ({}) to {} ({}).", enumeration.first_name, enumeration.first,
                            enumeration.last_name, enumeration.last));
  }
  return value - enumeration.first;
}

bool flag(std::int32_t value, std::string_view parameter) {
  if (owner_of(value) != nullptr || value == CERTA_ALL_AXES) {
    throw Error(ErrorCode::invalid_argument, describe(value, parameter), "Give 0 for no, or 1 for yes.");
  }
  return value != 0;
}

}  // namespace certa::capi
