certa_sources()
certa_cuda_source(certa_library cuda/cub_calls.cu)
