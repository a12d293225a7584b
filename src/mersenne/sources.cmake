certa_sources(COLD cuda/*.cpp proof/*.cpp work/*.cpp checkup/*.cpp residue_log.cpp checkpoint.cpp lengths.cpp mersenne.cpp run.cpp
              SIMD_FUSED cpu/lanes.cpp)
certa_kernels(certa_library certa::mersenne::row_kernels cuda/rows.cu)
foreach(family RANGE 5)
  certa_kernels(certa_library certa::mersenne::column_kernels_${family} cuda/columns.cu -DCERTA_FAMILY=${family})
endforeach()
