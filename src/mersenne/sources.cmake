certa_sources(COLD *.cpp arithmetic/backend.cpp arithmetic/lengths.cpp checkup/*.cpp cuda/*.cpp gimps/*.cpp proof/*.cpp
                   run/check*.cpp run/comparison.cpp run/double_check.cpp run/re*.cpp run/run.cpp run/saving.cpp
              SIMD_FUSED cpu/kernels.cpp)
certa_kernels(certa_library certa::mersenne::row_family::kernel_image cuda/rows.cu)
foreach(family RANGE 5)
  certa_kernels(certa_library certa::mersenne::column_family_${family}::kernel_image cuda/columns.cu
                -DCERTA_FAMILY=${family})
endforeach()
