certa_sources(COLD fft.cpp cufft.cpp SIMD_FUSED *lanes.cpp pocketfft.cpp SIMD_EXACT host_sums.cpp host_transform.cpp)
certa_kernels(certa_library certa::arrays::fft::kernel_image kernels.cu)
certa_kernels(certa_library certa::arrays::fft::pass_kernels passes.cu)

if(CERTA_SANITIZE)
  # pocketfft is not ours to check, and its vectors' aligned_alloc takes sizes that AddressSanitizer refuses.
  set_property(SOURCE ${CMAKE_CURRENT_LIST_DIR}/pocketfft.cpp PROPERTY COMPILE_OPTIONS -O1 -fno-sanitize=all -DPOCKETFFT_NO_VECTORS)
endif()
