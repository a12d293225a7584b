// Small random calls on inputs that strain a check: cancellation, extreme scales, NaN and infinity, and odd shapes.
#pragma once

#include <random>
#include <span>
#include <string_view>

#include "certa/certa.hpp"

namespace certa::testing {

struct HardFamily {
  std::string_view name;
  /// Its share of the cases, relative to the other families'.
  double weight;
  Report (*call)(Context& context, std::mt19937_64& random);
};

std::span<const HardFamily> hard_families();

}  // namespace certa::testing
