// The copy of pocketfft for processors with AVX2. call.hpp tells why there are two copies.
#include <hwy/base.h>

#include "arrays/fft/cpu/pocketfft/replaced_std.hpp"
#include "arrays/fft/cpu/pocketfft/typed_call.hpp"

namespace certa::arrays::fft::avx2 {

#if defined(__x86_64__) && !defined(__AVX__) && !defined(POCKETFFT_NO_VECTORS)

// pocketfft chooses the width of its vectors by __AVX__. See replaced_std.hpp for the alias.
namespace std = pocketfft_std;  // NOLINT(misc-unused-alias-decls): the header below uses it.
#define __AVX__ 1               // NOLINT(bugprone-reserved-identifier): the pragma below does not define it in C++.
HWY_PUSH_ATTRIBUTES("avx2")
#include <gemmi/third_party/pocketfft_hdronly.h>
HWY_POP_ATTRIBUTES
#undef __AVX__

void run_pocketfft(const Batch& batch, PocketfftCall call) {
  visit_precision(batch, [&]<class Real>(Real) {
    const PocketfftRoutines<Real> routines{
        .complex_to_complex = pocketfft::c2c, .real_to_complex = pocketfft::r2c, .complex_to_real = pocketfft::c2r};
    routines.run(batch, call);
  });
}

#else

// In this build a second copy would be the same as the first.
void run_pocketfft(const Batch& batch, PocketfftCall call) { baseline::run_pocketfft(batch, std::move(call)); }

#endif

}  // namespace certa::arrays::fft::avx2
