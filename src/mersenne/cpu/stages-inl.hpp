// One stage of an in-place Cooley-Tukey FFT of SIMD vectors, with a separate transform in each lane. Highway includes
// this file once for each instruction set, so its guard toggles.
#if defined(CERTA_MERSENNE_STAGES_INL_) == defined(HWY_TARGET_TOGGLE)
#ifdef CERTA_MERSENNE_STAGES_INL_
#undef CERTA_MERSENNE_STAGES_INL_
#else
#define CERTA_MERSENNE_STAGES_INL_
#endif

#include "cpu/lanes-inl.hpp"
#include "mersenne/arithmetic/spectrum.hpp"
#include "mersenne/cpu/tables.hpp"

HWY_BEFORE_NAMESPACE();
namespace certa {
namespace HWY_NAMESPACE {
namespace {

using mersenne::Direction;
using mersenne::StagePlan;
using Vector = math::Complex<Lanes>;

/// Transforms of up to this many vectors go stage by stage, as they fit the first-level cache.
inline constexpr int cached_vectors = 16384 / sizeof(Vector);

inline Vector broadcast(const math::Complex<double>& z) { return {z.re, z.im}; }
inline Vector load_vector(const double* from) { return {Lanes::load(from), Lanes::load(from + Lanes::count)}; }

/// Prefetches the next group's memory a little at a time, from loops whose own data is already in the cache.
struct Prefetcher {
  const char* next = nullptr;
  const char* end = nullptr;
  /// After each `run` bytes it skips `gap`.
  std::int64_t run = 0;
  std::int64_t gap = 0;
  std::int64_t left = run;

  void fetch_vector() {
    if (next < end) {
      for (std::size_t line = 0; line < sizeof(Vector); line += 64) {
        // Each 64-byte line is fetched for reading (0), with moderate locality (2).
        __builtin_prefetch(next + line, 0, 2);
      }
      next += sizeof(Vector);
      left -= sizeof(Vector);
      if (left == 0) {
        next += std::min<std::int64_t>(gap, end - next);
        left = run;
      }
    }
  }
};

/// Runs a stage's butterflies on the `count` vectors at `data`, in which `Batch` transforms are interleaved.
template <Direction Way, int Radix, int Batch>
HWY_NOINLINE HWY_FLATTEN void run_radix(const StagePlan::Stage& stage, Vector* data, int count,
                                        Prefetcher& shared_prefetcher) {
  // The compiler can keep a local copy in registers.
  Prefetcher prefetcher = shared_prefetcher;
  const int stride = stage.span / Radix * Batch;
  for (Vector* block = data; block < data + count; block += stride * Radix) {
    for (int offset = 0; offset < stride; ++offset) {
      const math::Complex<double>* roots = stage.roots.data() + offset / Batch * (Radix - 1);
      Vector v[Radix];
      CERTA_UNROLL
      for (int i = 0; i < Radix; ++i) {
        v[i] = block[offset + i * stride];
      }
      if constexpr (Way == Direction::forward) {
        mersenne::dft(v);
      }
      // The twiddle factors of a transform's first butterfly are all 1.
      if (offset >= Batch) {
        CERTA_UNROLL
        for (int k = 1; k < Radix; ++k) {
          v[k] = mersenne::twiddle<Way>(v[k], broadcast(roots[k - 1]));
        }
      }
      if constexpr (Way == Direction::inverse) {
        mersenne::inverse_dft(v);
      }
      CERTA_UNROLL
      for (int i = 0; i < Radix; ++i) {
        block[offset + i * stride] = v[i];
        // Prefetching one vector for about every four stored spreads the fetches over the stages.
        if (i % 4 == 1) {
          prefetcher.fetch_vector();
        }
      }
    }
  }
  shared_prefetcher = prefetcher;
}

/// Calls `run_radix` for the stage's radix, which must be one of `Radices`.
template <Direction Way, int Batch, int... Radices>
void run_stage(const StagePlan::Stage& stage, Vector* data, int count, Prefetcher& prefetcher) {
  ((stage.radix == Radices ? run_radix<Way, Radices, Batch>(stage, data, count, prefetcher) : void()), ...);
}

}  // namespace
}  // namespace HWY_NAMESPACE
}  // namespace certa
HWY_AFTER_NAMESPACE();

#endif
