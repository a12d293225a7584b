# Kernels are compiled to fat binaries, embedded, and loaded through the driver. The library does not use the CUDA
# runtime. Only the benchmarks' calls of CUB and the tests' functors do, and they link it statically.
set(CERTA_HAS_CUDA false)
set(CERTA_TOOLKIT_VERSION 12090)
set(CERTA_ARCHITECTURE_TEXT "no GPU")

if(CERTA_CUDA AND NOT WIN32)
  find_program(CERTA_NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(CERTA_NVCC)
    execute_process(COMMAND ${CERTA_NVCC} --version OUTPUT_VARIABLE banner)
  endif()
  if(banner MATCHES "release (([0-9]+)\\.([0-9]+))" AND CMAKE_MATCH_1 VERSION_GREATER_EQUAL 12.9)
    set(CERTA_HAS_CUDA true)
    math(EXPR CERTA_TOOLKIT_VERSION "${CMAKE_MATCH_2} * 1000 + ${CMAKE_MATCH_3} * 10")
  elseif(CERTA_CUDA STREQUAL "AUTO")
    message(NOTICE "No nvcc of CUDA 12.9 or later was found, so certa is built for the CPU alone.")
  else()
    message(FATAL_ERROR "No nvcc of CUDA 12.9 or later was found. Run scripts/cuda-compiler, and give the path that it prints as CERTA_NVCC, "
                        "or configure with -DCERTA_CUDA=OFF.")
  endif()
endif()

if(CERTA_CUDA_ARCHITECTURES STREQUAL "all")
  # A card runs the code of any lower capability with the same major number. Only Jetsons, which are not x86, have 11.0.
  set(CERTA_CUDA_ARCHITECTURES 75 80 86 89 90 100 120)
  if(CERTA_TOOLKIT_VERSION LESS 13000)
    list(PREPEND CERTA_CUDA_ARCHITECTURES 50 60 70)
  endif()
  set(CERTA_CUDA_PTX 120)
elseif(CERTA_CUDA_ARCHITECTURES STREQUAL "native")
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE present TIMEOUT 20
                  ERROR_QUIET)
  string(REPLACE "\n" ";" present "${present}")
  list(FILTER present INCLUDE REGEX "^([5-9]|[1-9][0-9])\\.[0-9]$")
  if(CERTA_TOOLKIT_VERSION GREATER_EQUAL 13000)
    list(FILTER present EXCLUDE REGEX "^([56]\\.|7\\.[0-4])")
  endif()
  list(REMOVE_DUPLICATES present)
  string(REPLACE "." "" CERTA_CUDA_ARCHITECTURES "${present}")
  if(NOT CERTA_CUDA_ARCHITECTURES)
    set(CERTA_CUDA_ARCHITECTURES 90)
  endif()
endif()

if(CERTA_HAS_CUDA)
  file(REAL_PATH ${CERTA_NVCC} nvcc_path)
  cmake_path(GET nvcc_path PARENT_PATH toolkit_programs)
  find_library(CERTA_CUDART cudart_static HINTS ${toolkit_programs}/.. PATH_SUFFIXES lib64 lib targets/x86_64-linux/lib REQUIRED)
  set(CERTA_GENCODE ${CERTA_CUDA_ARCHITECTURES})
  list(TRANSFORM CERTA_GENCODE REPLACE "^(.+)$" "-gencode=arch=compute_\\1,code=sm_\\1")
  list(LENGTH CERTA_GENCODE count)
  if(count GREATER 1)
    # Unlike --compress-mode, this is read by every driver.
    list(APPEND CERTA_GENCODE -Xfatbin=-compress-all)
  endif()
  list(JOIN CERTA_CUDA_ARCHITECTURES ", sm_" CERTA_ARCHITECTURE_TEXT)
  string(PREPEND CERTA_ARCHITECTURE_TEXT "sm_")
  if(CERTA_CUDA_PTX)
    list(APPEND CERTA_GENCODE -gencode=arch=compute_${CERTA_CUDA_PTX},code=compute_${CERTA_CUDA_PTX})
    string(APPEND CERTA_ARCHITECTURE_TEXT " and PTX for compute_${CERTA_CUDA_PTX}")
  endif()
endif()
if(CERTA_KERNELS_FROM)
  include(${CERTA_KERNELS_FROM}/kernels.cmake)
endif()
configure_file(src/cuda/build.hpp.in generated/cuda/build.hpp @ONLY)
file(CONFIGURE OUTPUT kernels.cmake @ONLY CONTENT [[
set(CERTA_HAS_CUDA @CERTA_HAS_CUDA@)
set(CERTA_TOOLKIT_VERSION @CERTA_TOOLKIT_VERSION@)
set(CERTA_ARCHITECTURE_TEXT "@CERTA_ARCHITECTURE_TEXT@")
]])
# All that a build with CERTA_KERNELS_FROM takes from this one.
add_custom_target(certa_kernel_images)

# SOURCE is relative to the CMake file that is being read.
function(certa_nvcc output source)
  cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${CMAKE_CURRENT_LIST_DIR})
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CERTA_NVCC} ${ARGN} -std=c++20 --expt-relaxed-constexpr -Werror all-warnings -Wno-deprecated-gpu-targets ${CERTA_GENCODE}
            -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}/apps -I${PROJECT_SOURCE_DIR}/include -MD -MF ${output}.d -o ${output}
            ${source}
    DEPENDS ${source}
    DEPFILE ${output}.d
    COMMENT "Building CUDA code ${source}"
    VERBATIM)
endfunction()

# Embeds the kernels of SOURCE in TARGET as SYMBOL. Further arguments go to nvcc.
function(certa_kernels target symbol source)
  set(image "")
  string(MAKE_C_IDENTIFIER ${symbol} label)
  if(CERTA_HAS_CUDA AND CERTA_KERNELS_FROM)
    cmake_path(RELATIVE_PATH CMAKE_CURRENT_BINARY_DIR BASE_DIRECTORY ${PROJECT_BINARY_DIR} OUTPUT_VARIABLE folder)
    set(image ${CERTA_KERNELS_FROM}/${folder}/${label}.fatbin)
  elseif(CERTA_HAS_CUDA)
    set(image ${CMAKE_CURRENT_BINARY_DIR}/${label}.fatbin)
    # The fault campaign patches the PTX that nvcc leaves here.
    set(intermediates ${PROJECT_BINARY_DIR}/kernels/${label})
    file(MAKE_DIRECTORY ${intermediates})
    certa_nvcc(${image} ${source} -fatbin --keep --keep-dir ${intermediates} ${ARGN})
    add_custom_target(${label} DEPENDS ${image})
    add_dependencies(certa_kernel_images ${label})
    # Only one target may own the command, or a parallel make would run it twice.
    add_dependencies(${target} ${label})
  endif()
  certa_embed(${target} ${symbol} "${image}")
endfunction()

# Adds SOURCE, with its host code, to TARGET, if there is a toolkit.
function(certa_cuda_source target source)
  if(CERTA_HAS_CUDA AND NOT WIN32)
    string(MAKE_C_IDENTIFIER ${source} label)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${label}.o)
    certa_nvcc(${object} ${source} -c -O1 -Xcompiler=-fPIC,-fvisibility=hidden ${ARGN})
    target_sources(${target} PRIVATE ${object})
    target_link_libraries(${target} PRIVATE ${CERTA_CUDART} Threads::Threads ${CMAKE_DL_LIBS} rt)
  endif()
endfunction()
