#include "arrays/sparse/cuda/line_sums.cuh"
#include "arrays/sparse/cuda/product.cuh"
#include "runtime/reduction.cuh"

// The list comes last, because its kernels call the functions above.
#include "arrays/sparse/cuda/kernel_list.hpp"
