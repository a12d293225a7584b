// A Mersenne iteration by certa, as PRP does it and with LL's exact checksum, against GMP's square and reduce. One
// core.
#include <benchmark/benchmark.h>

#include "mersenne/lengths.hpp"
#include "mersenne/run.hpp"

namespace certa::mersenne {
namespace {

mpz_class random_residue(std::int64_t exponent) { return gmp_randclass(gmp_randinit_default).get_z_bits(exponent); }

void iteration_by_certa(benchmark::State& state, bool checksum) {
  const Context context({.device = Device::cpu(), .threads = 1});
  const Layout layout(state.range(0), choose_lengths(cpu_lengths(), state.range(0), 0).front());
  const auto arithmetic = make_transform_arithmetic(layout, make_cpu_passes(context.executor(), layout, 1), checksum);
  arithmetic->load(0, random_residue(layout.exponent()));
  arithmetic->square(0, 1);  // Touches the working memory.
  while (state.KeepRunning()) {
    arithmetic->square(0, 1);
    arithmetic->settle();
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

BENCHMARK_CAPTURE(iteration_by_certa, prp, false)->Arg(5'000'011)->Arg(64'805'113)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(iteration_by_certa, ll, true)->Arg(5'000'011)->Arg(64'805'113)->Unit(benchmark::kMillisecond);
BENCHMARK(iteration_by_gmp)->Arg(5'000'011)->Arg(64'805'113)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace certa::mersenne
