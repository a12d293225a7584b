// certa's declarations of cuFFT's functions and constants, against NVIDIA's headers.
#include <cufftXt.h>

#include "arrays/fft/cuda/cufft_api.hpp"
#include "interfaces/same_abi.hpp"

namespace certa::arrays::fft::cufft {

CERTA_CUFFT_FUNCTIONS(CERTA_ASSERT_SIGNATURE)

CERTA_ASSERT_VALUE(Status::success, CUFFT_SUCCESS);
CERTA_ASSERT_VALUE(Status::allocation_failed, CUFFT_ALLOC_FAILED);
CERTA_ASSERT_VALUE(Type::r2c, CUFFT_R2C);
CERTA_ASSERT_VALUE(Type::c2r, CUFFT_C2R);
CERTA_ASSERT_VALUE(Type::c2c, CUFFT_C2C);
CERTA_ASSERT_VALUE(Type::d2z, CUFFT_D2Z);
CERTA_ASSERT_VALUE(Type::z2d, CUFFT_Z2D);
CERTA_ASSERT_VALUE(Type::z2z, CUFFT_Z2Z);
CERTA_ASSERT_VALUE(Direction::forward, CUFFT_FORWARD);
CERTA_ASSERT_VALUE(Direction::inverse, CUFFT_INVERSE);

}  // namespace certa::arrays::fft::cufft
