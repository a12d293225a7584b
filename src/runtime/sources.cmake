certa_sources()
certa_kernels(certa_library certa::runtime::kernel_image kernels.cu)
