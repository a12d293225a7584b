certa_sources(COLD *.cpp)
certa_kernels(certa_library certa::cuda::kernel_image kernels.cu)
