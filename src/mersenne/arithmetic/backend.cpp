// Chooses a device's back end, and builds the arithmetic modulo 2^p - 1 on top of it.
#include "mersenne/arithmetic/backend.hpp"

#include "mersenne/arithmetic/lengths.hpp"

namespace certa::mersenne {

std::vector<std::int64_t> Backend::lengths_for(std::int64_t exponent, std::int64_t wanted) const {
  if (exponent < min_transform_exponent) {
    return {no_transform};
  }
  return choose_lengths(lengths, exponent, wanted);
}

std::unique_ptr<Arithmetic> Backend::make_arithmetic(std::int64_t exponent, std::int64_t length, int registers,
                                                     ChecksumScope scope) const {
  if (length == no_transform) {
    return make_exact_arithmetic(exponent);
  }
  const Layout layout(exponent, length);
  std::unique_ptr<Arithmetic> arithmetic = make_ibdwt_arithmetic(layout, make_passes(layout, registers), scope);
  return is_polite ? make_polite_arithmetic(std::move(arithmetic)) : std::move(arithmetic);
}

Backend backend_for(const runtime::Queue& queue, const MersenneOptions& options) {
  Backend backend = queue.select(cpu_backend, cuda_backend)(queue, options);
  backend.is_polite = options.polite;
  return backend;
}

}  // namespace certa::mersenne
