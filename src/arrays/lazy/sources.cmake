certa_sources(SIMD_EXACT cpu/*blocks.cpp)
certa_kernels(certa_library certa::arrays::lazy::kernel_image cuda/kernels.cu --fmad=false)

# The kernels that are compiled at run time include these headers, so the library holds their text.
set(entries "")
foreach(header arrays/lazy/cuda/arguments.hpp arrays/lazy/cuda/loops.cuh arrays/lazy/cuda/quick_formulas.cuh
        arrays/lazy/cuda/standard_library.cuh
        arrays/lazy/formulas/complex.hpp arrays/lazy/formulas/formula.hpp arrays/lazy/formulas/integer.hpp
        arrays/lazy/formulas/number.hpp arrays/lazy/formulas/real.hpp arrays/lazy/program/domain.hpp
        arrays/lazy/program/guard.hpp arrays/lazy/program/reducers.hpp certa/detail/checksum.hpp certa/detail/random_formulas.hpp
        certa/dtype.hpp certa/host_device.hpp certa/operation.hpp certa/random_bits.hpp
        cuda/warp.cuh math/axis_layout.hpp math/checksum.hpp math/complex.hpp math/complex_functions.hpp math/element.hpp
        math/elementary.hpp math/extended.hpp math/portable.hpp math/reduction_tree.hpp)
  set(path ${PROJECT_SOURCE_DIR}/src/${header})
  if(header MATCHES "^certa/")
    set(path ${PROJECT_SOURCE_DIR}/include/${header})
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(APPEND entries "{\"${header}\", R\"header(${text})header\"},\n")
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/cuda/embedded_headers.hpp.in
               ${PROJECT_BINARY_DIR}/generated/arrays/lazy/cuda/embedded_headers.hpp @ONLY)
