certa_sources(
  COLD files/*.cpp benchmark_bank.cpp model/calibration.cpp results/split_merge.cpp
  SIMD_FUSED cpu/simd_*.cpp)
certa_kernels(certa_library certa::xva::kernel_image cuda/kernels.cu)
