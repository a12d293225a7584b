#include "cli/bench/cusparse.hpp"

#include <cusparse.h>

#include "interfaces/same_abi.hpp"

namespace certa::cli::cusparse {

// The symbol is named here as well, because it is already expanded when it reaches the inner macro.
#define CERTA_ASSERT_CUSPARSE_FUNCTION(member, symbol, ...) \
  CERTA_ASSERT_SIGNATURE(symbol, __VA_ARGS__)               \
  static_assert(std::string_view(#symbol) == CERTA_EXPANDED_NAME(symbol), #symbol " has a later version");
CERTA_CUSPARSE_FUNCTIONS(CERTA_ASSERT_CUSPARSE_FUNCTION)
CERTA_ASSERT_SIGNATURE(cusparseGetProperty, cuda::GetProperty)

CERTA_ASSERT_VALUE(library.version_in_13, CUSPARSE_VER_MAJOR);
CERTA_ASSERT_VALUE(status_allocation_failed, CUSPARSE_STATUS_ALLOC_FAILED);
CERTA_ASSERT_VALUE(int32_indices, CUSPARSE_INDEX_32I);
CERTA_ASSERT_VALUE(index_base_zero, CUSPARSE_INDEX_BASE_ZERO);
CERTA_ASSERT_VALUE(not_transposed, CUSPARSE_OPERATION_NON_TRANSPOSE);
CERTA_ASSERT_VALUE(float32_values, CUDA_R_32F);
CERTA_ASSERT_VALUE(float64_values, CUDA_R_64F);
CERTA_ASSERT_VALUE(csr_algorithm_1, CUSPARSE_SPMV_CSR_ALG1);
CERTA_ASSERT_VALUE(csr_algorithm_2, CUSPARSE_SPMV_CSR_ALG2);

}  // namespace certa::cli::cusparse
