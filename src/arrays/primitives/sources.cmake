certa_sources(COLD front.cpp SIMD_FUSED *lanes.cpp SIMD_EXACT map.cpp reduce.cpp scan.cpp)
certa_kernels(certa_library certa::arrays::primitives::kernel_image kernels.cu --fmad=false)
