// The row of the benchmark table for one iteration of a probable-prime (PRP) test, which is a squaring modulo 2^p - 1
// by FFT. The number is held as `words` digits, each in a double. table.hpp defines a row's baseline and floor.
#include <fmt/core.h>
#include <gmpxx.h>

#include "arrays/fft/backend.hpp"
#include "certa/mersenne.hpp"
#include "cli/bench/data.hpp"
#include "cli/bench/table.hpp"

namespace certa::cli {
namespace {

/// The two transforms of a squaring, without its weights, products and carries.
NamedTime time_cufft(Table& table, std::int64_t words) {
  const Array real = random_array(DType::float64, {words}).to_device(table.context());
  const Array half = Array::empty(table.context(), DType::complex128, {words / 2 + 1});
  const Array back = Array::empty(table.context(), DType::float64, {words});
  const arrays::fft::Batch forward{.kind = arrays::fft::Kind::real_to_complex,
                                   .is_single = false,
                                   .sign = -1,
                                   .lengths = {1, 1, words},
                                   .members = 1,
                                   .scale = 1,
                                   .input = real.address(),
                                   .output = half.address()};
  const arrays::fft::Batch inverse{.kind = arrays::fft::Kind::complex_to_real,
                                   .is_single = false,
                                   .sign = 1,
                                   .lengths = {1, 1, words},
                                   .members = 1,
                                   .scale = 1,
                                   .input = half.address(),
                                   .output = back.address()};
  const auto both_transforms = table.bare([&](const runtime::Queue& queue) {
    arrays::fft::call_vendor(queue, forward);
    arrays::fft::call_vendor(queue, inverse);
  });
  return {"cuFFT, the transforms alone", table.time({both_transforms})[0]};
}

NamedTime time_gmp(const Table& table, std::int64_t exponent) {
  const mpz_class value = gmp_randclass(gmp_randinit_default).get_z_bits(exponent);
  mpz_class square;
  return {"GMP's square, one thread", table.time({[&] { square = value * value; }})[0]};
}

/// The exponents are those of known Mersenne primes.
std::int64_t exponent_for(TableSize size) {
  switch (size) {
    case TableSize::small: return 6'972'593;
    case TableSize::tiny: return 44'497;
    case TableSize::full: break;
  }
  return 136'279'841;
}

}  // namespace

void add_mersenne_row(Table& table) {
  const std::int64_t exponent = exponent_for(table.size());
  const std::int64_t iterations = table.on_gpu() && table.size() != TableSize::tiny ? 40'000 : 2000;
  const MersenneStatus status = test_mersenne(table.context(), exponent, {.iterations = iterations}).status;
  // A squaring is at least two passes, and each reads and writes every word.
  constexpr double bytes_per_word = 2 * 2 * sizeof(double);
  table.add({.work = fmt::format("PRP iteration of M{}", exponent),
             .seconds = status.seconds_per_iteration,
             .unchecked_seconds = std::nullopt,
             .baseline = table.on_gpu() ? time_cufft(table, status.fft_length) : time_gmp(table, exponent),
             .floor = table.memory_floor(bytes_per_word * static_cast<double>(status.fft_length))});
}

}  // namespace certa::cli
