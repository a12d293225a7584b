// Sobol direction numbers, from Joe and Kuo's primitive polynomials and initial numbers as Boost.Random holds them.
//
// Direction k, counted from 0, is the binary fraction v[k] = m[k] / 2^(k + 1), for an odd m[k]. For the polynomial
// x^s + a[1] x^(s-1) + ... + a[s-1] x + 1, the first s of the m are in the table, and the rest follow from
//
//     v[k] = a[1] v[k-1] xor ... xor a[s-1] v[k-s+1] xor v[k-s] xor v[k-s] / 2^s.
//
// A fraction is stored with its first binary digit in the lowest bit, so halving it is a shift to the left.
#include <fmt/core.h>

#include <bit>
#include <boost/random/detail/sobol_table.hpp>

#include "certa/error.hpp"
#include "certa/random.hpp"

namespace certa {
namespace {

using JoeKuoTable = boost::random::detail::qrng_tables::sobol;

constexpr int directions_per_dimension = 32;

/// The stored form of m / 2^(k + 1), which is the lowest k + 1 bits of m in reverse.
std::uint32_t as_stored_fraction(unsigned m, int k) {
  std::uint32_t fraction = 0;
  for (int bit = 0; bit <= k; ++bit) {
    fraction |= (m >> bit & 1) << (k - bit);
  }
  return fraction;
}

void fill_directions(int dimension, std::uint32_t* v) {
  if (dimension == 0) {
    // The first dimension is van der Corput's sequence, which the table leaves out.
    for (int k = 0; k < directions_per_dimension; ++k) {
      v[k] = as_stored_fraction(1, k);
    }
    return;
  }
  const unsigned polynomial = JoeKuoTable::polynomial(dimension - 1);
  const int degree = static_cast<int>(std::bit_width(polynomial)) - 1;
  for (int k = 0; k < degree; ++k) {
    v[k] = as_stored_fraction(JoeKuoTable::minit(dimension - 1, k), k);
  }
  for (int k = degree; k < directions_per_dimension; ++k) {
    v[k] = v[k - degree] << degree;
    for (int j = 1; j <= degree; ++j) {
      const unsigned coefficient = polynomial >> (degree - j) & 1;
      v[k] ^= coefficient * v[k - j];
    }
  }
}

}  // namespace

std::vector<std::uint32_t> sobol_directions(int dimensions) {
  if (dimensions < 0 || dimensions > most_sobol_dimensions) {
    throw Error(ErrorCode::invalid_argument, fmt::format("Sobol points cannot have {} dimensions", dimensions),
                fmt::format("Ask for 0 to {}, and draw the rest as pseudo-random numbers.", most_sobol_dimensions));
  }
  std::vector<std::uint32_t> directions(directions_per_dimension * dimensions);
  for (int dimension = 0; dimension < dimensions; ++dimension) {
    fill_directions(dimension, &directions[directions_per_dimension * dimension]);
  }
  return directions;
}

}  // namespace certa
