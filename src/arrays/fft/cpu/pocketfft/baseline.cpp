// The copy of pocketfft that runs on any processor. call.hpp tells why there are two copies, and replaced_std.hpp why
// `std` is an alias here.
#include "arrays/fft/cpu/pocketfft/replaced_std.hpp"
#include "arrays/fft/cpu/pocketfft/typed_call.hpp"

namespace certa::arrays::fft::baseline {

namespace std = pocketfft_std;  // NOLINT(misc-unused-alias-decls): the header below uses it.
#include <gemmi/third_party/pocketfft_hdronly.h>

void run_pocketfft(const Batch& batch, PocketfftCall call) {
  visit_precision(batch, [&]<class Real>(Real) {
    const PocketfftRoutines<Real> routines{
        .complex_to_complex = pocketfft::c2c, .real_to_complex = pocketfft::r2c, .complex_to_real = pocketfft::c2r};
    routines.run(batch, call);
  });
}

}  // namespace certa::arrays::fft::baseline
