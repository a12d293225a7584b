#include <cublas_v2.h>
#include <cufft.h>
#include <nvrtc.h>

#include "cuda/vendor.hpp"
#include "interfaces/same_abi.hpp"

namespace certa::cuda {

CERTA_ASSERT_SIGNATURE(cublasGetProperty, GetProperty)
CERTA_ASSERT_SIGNATURE(cufftGetProperty, GetProperty)
CERTA_ASSERT_SIGNATURE(nvrtcVersion, NvrtcVersion)

CERTA_ASSERT_VALUE(LibraryProperty::major_version, MAJOR_VERSION);
CERTA_ASSERT_VALUE(LibraryProperty::minor_version, MINOR_VERSION);

}  // namespace certa::cuda
