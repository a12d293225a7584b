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
                                   .input = real.data(),
                                   .output = half.data()};
  const arrays::fft::Batch inverse{.kind = arrays::fft::Kind::complex_to_real,
                                   .is_single = false,
                                   .sign = 1,
                                   .lengths = {1, 1, words},
                                   .members = 1,
                                   .scale = 1,
                                   .input = half.data(),
                                   .output = back.data()};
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

}  // namespace

void add_mersenne_row(Table& table) {
  const std::int64_t exponent = table.shrink() == 1 ? 136'279'841 : table.shrink() <= 16 ? 6'972'593 : 44'497;
  const std::int64_t iterations = table.on_gpu() && table.shrink() <= 16 ? 40'000 : 2000;
  const MersenneStatus status = test_mersenne(table.context(), exponent, {.iterations = iterations}).status;
  // A squaring is at least two passes, and each reads and writes every word.
  table.add({fmt::format("PRP iteration of M{}", exponent), status.seconds_per_iteration, std::nullopt,
             table.on_gpu() ? time_cufft(table, status.fft_length) : time_gmp(table, exponent),
             table.memory_floor(32 * static_cast<double>(status.fft_length))});
}

}  // namespace certa::cli
