// The arithmetic behind certa/random.hpp. Kernels that are compiled at run time include it too, so it uses no
// container.
#pragma once

#include <cmath>

#include "certa/random_bits.hpp"

namespace certa::detail {

// The three rational approximations of Wichura's algorithm AS 241, with his coefficients and break points. They also
// serve SIMD vectors, and are always inlined so that they take on their caller's instruction set.

/// Horner's rule, with the coefficients in order of increasing power.
template <class Real, class... Higher>
[[gnu::always_inline]] CERTA_HOST_DEVICE inline Real polynomial(Real x, double constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return constant;
  } else {
    return polynomial(x, higher...) * x + constant;
  }
}

inline constexpr double central_reach = 0.425;
inline constexpr double far_tail_depth = 5;

/// The normal quantile of 0.5 + `offset`, for an offset within `central_reach`.
template <class Real>
[[gnu::always_inline]] CERTA_HOST_DEVICE inline Real central_quantile(Real offset) {
  // The constant is the square of `central_reach`.
  const Real r = 0.180625 - offset * offset;
  return offset *
         polynomial(r, 3.3871328727963666080, 133.14166789178437745, 1971.5909503065514427, 13731.693765509461125,
                    45921.953931549871457, 67265.770927008700853, 33430.575583588128105, 2509.0809287301226727) /
         polynomial(r, 1.0, 42.313330701600911252, 687.18700749205790830, 5394.1960214247511077, 21213.794301586595867,
                    39307.895800092710610, 28729.085735721942674, 5226.4952788528545610);
}

/// The magnitude of the quantile of a tail whose probability is exp(-depth^2), for a depth up to `far_tail_depth`.
template <class Real>
[[gnu::always_inline]] CERTA_HOST_DEVICE inline Real tail_quantile(Real depth) {
  const Real r = depth - 1.6;
  return polynomial(r, 1.42343711074968357734, 4.63033784615654529590, 5.76949722146069140550, 3.64784832476320460504,
                    1.27045825245236838258, 0.241780725177450611770, 0.0227238449892691845833,
                    7.74545014278341407640e-4) /
         polynomial(r, 1.0, 2.05319162663775882187, 1.67638483018380384940, 0.689767334985100004550,
                    0.148103976427480074590, 0.0151986665636164571966, 5.47593808499534494600e-4,
                    1.05075007164441684324e-9);
}

/// The same for a greater depth.
template <class Real>
[[gnu::always_inline]] CERTA_HOST_DEVICE inline Real far_tail_quantile(Real depth) {
  const Real r = depth - far_tail_depth;
  return polynomial(r, 6.65790464350110377720, 5.46378491116411436990, 1.78482653991729133580, 0.296560571828504891230,
                    0.0265321895265761230930, 0.00124266094738807843860, 2.71155556874348757815e-5,
                    2.01033439929228813265e-7) /
         polynomial(r, 1.0, 0.599832206555887937690, 0.136929880922735805310, 0.0148753612908506148525,
                    7.86869131145613259100e-4, 1.84631831751005468180e-5, 1.42151175831644588870e-7,
                    2.04426310338993978564e-15);
}

CERTA_HOST_DEVICE inline double quantile(double probability) {
  const double offset = probability - 0.5;
  if (std::fabs(offset) <= detail::central_reach) {
    return detail::central_quantile(offset);
  }
  const double depth = std::sqrt(-std::log(offset < 0 ? probability : 1 - probability));
  const double size = depth <= detail::far_tail_depth ? detail::tail_quantile(depth) : detail::far_tail_quantile(depth);
  return offset < 0 ? -size : size;
}

/// Scrambles a coordinate of a Sobol point. Its first binary digit comes in the lowest bit, and leaves in the highest.
CERTA_HOST_DEVICE inline std::uint32_t scrambled(std::uint32_t digits, std::uint64_t seed, std::uint32_t scramble,
                                                 int dimension) {
  // Sums and products carry only towards higher bits, which are later digits. Each step is also one to one, as the
  // first multiplier is odd and the second even.
  const RandomBits key = random_bits(seed, ~std::uint64_t{scramble}, dimension);
  for (const std::uint32_t word : key.word) {
    digits = (digits + word) * (word >> 15 | 1);
    digits ^= digits * 0x9e3779b6;
  }
  // The bits are reversed by swapping halves, then quarters, and so on. The masks are 0x0000ffff, 0x00ff00ff, ...
  for (std::uint32_t width = 16, mask = 0xffff; width > 0; width /= 2, mask ^= mask << width) {
    digits = (digits & mask) << width | (digits >> width & mask);
  }
  return digits;
}

}  // namespace certa::detail
