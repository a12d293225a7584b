certa_sources(COLD *.cpp */*.cpp)
certa_kernels(certa_library certa::arrays::functors::kernel_image cuda/kernels.cu)
