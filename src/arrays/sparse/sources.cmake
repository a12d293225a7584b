certa_sources(COLD matrix.cpp file.cpp SIMD_FUSED *lanes.cpp)
certa_kernels(certa_library certa::arrays::sparse::kernel_image kernels.cu)
