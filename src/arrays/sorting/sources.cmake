certa_sources(COLD cuda/backend.cpp SIMD_EXACT cpu/signed_keys.cpp)
certa_kernels(certa_library certa::arrays::sorting::kernel_image cuda/kernels.cu)
