certa_sources(COLD matrix.cpp file.cpp assembly/build.cpp assembly/export.cpp SIMD_FUSED cpu/product_lanes.cpp)
certa_kernels(certa_library certa::arrays::sparse::kernel_image cuda/kernels.cu)
