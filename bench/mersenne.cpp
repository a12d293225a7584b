// Times a Mersenne iteration on one core: by certa as PRP does it, by certa with LL's exact checksum, and by GMP.
#include <benchmark/benchmark.h>

#include "mersenne/arithmetic/backend.hpp"

namespace certa::mersenne {
namespace {

mpz_class random_residue(std::int64_t exponent) { return gmp_randclass(gmp_randinit_default).get_z_bits(exponent); }

void iteration_by_certa(benchmark::State& state, ChecksumScope scope) {
  const Context context({.device = Device::cpu(), .threads = 1});
  const runtime::Queue queue(context.executor(), context.device(), "mersenne", runtime::Cancellation::ignored);
  const Backend backend = backend_for(queue);
  const std::int64_t exponent = state.range(0);
  const auto arithmetic = backend.make_arithmetic(exponent, backend.lengths_for(exponent, 0).front(), 1, scope);
  arithmetic->load(0, random_residue(exponent));
  arithmetic->square(0, 1);  // Touches the working memory.
  while (state.KeepRunning()) {
    arithmetic->square(0, 1);
    arithmetic->synchronize();
  }
}

void iteration_by_gmp(benchmark::State& state) {
  const std::int64_t exponent = state.range(0);
  mpz_class value = random_residue(exponent);
  mpz_class square;
  while (state.KeepRunning()) {
    square = value * value;
    value = square >> exponent;
    mpz_tdiv_r_2exp(square.get_mpz_t(), square.get_mpz_t(), exponent);
    value += square;
    if (mpz_tstbit(value.get_mpz_t(), exponent) != 0) {
      mpz_clrbit(value.get_mpz_t(), exponent);
      ++value;
    }
  }
}

BENCHMARK_CAPTURE(iteration_by_certa, prp, ChecksumScope::transfers)
    ->Arg(5'000'011)
    ->Arg(64'805'113)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(iteration_by_certa, ll, ChecksumScope::every_squaring)
    ->Arg(5'000'011)
    ->Arg(64'805'113)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(iteration_by_gmp)->Arg(5'000'011)->Arg(64'805'113)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace certa::mersenne
