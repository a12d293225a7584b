certa_sources(COLD files/*.cpp bank.cpp calibration.cpp inputs.cpp market.cpp parts.cpp SIMD_FUSED *lanes.cpp)
certa_kernels(certa_library certa::xva::kernel_image kernels.cu)
