certa_sources(COLD level3.cpp cublas.cpp SIMD_FUSED *lanes.cpp)
certa_kernels(certa_library certa::arrays::dense::kernel_image kernels.cu)
