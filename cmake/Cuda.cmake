# Kernels are compiled to fat binaries, embedded, and loaded through the driver. Host code never
# passes through nvcc, and links against nothing of NVIDIA's.
set(CERTA_HAS_CUDA false)
set(CERTA_TOOLKIT_VERSION 13000)
set(CERTA_ARCHITECTURE_TEXT "no GPU")

if(CERTA_CUDA)
  find_program(CERTA_NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(CERTA_NVCC)
    execute_process(COMMAND ${CERTA_NVCC} --version OUTPUT_VARIABLE banner)
  endif()
  if(banner MATCHES "release ([0-9]+)\\.([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 13)
    set(CERTA_HAS_CUDA true)
    math(EXPR CERTA_TOOLKIT_VERSION "${CMAKE_MATCH_1} * 1000 + ${CMAKE_MATCH_2} * 10")
  elseif(CERTA_CUDA STREQUAL "AUTO")
    message(NOTICE "No nvcc of CUDA 13 or later was found, so certa is built for the CPU alone.")
  else()
    message(FATAL_ERROR "No nvcc of CUDA 13 or later was found. Install NVIDIA's package cuda-toolkit-13-0, "
                        "or configure with -DCERTA_CUDA=OFF.")
  endif()
endif()

if(CERTA_HAS_CUDA)
  set(CERTA_GENCODE ${CERTA_CUDA_ARCHITECTURES})
  list(TRANSFORM CERTA_GENCODE REPLACE "^(.+)$" "-gencode=arch=compute_\\1,code=sm_\\1")
  list(JOIN CERTA_CUDA_ARCHITECTURES ", sm_" CERTA_ARCHITECTURE_TEXT)
  string(PREPEND CERTA_ARCHITECTURE_TEXT "sm_")
  if(CERTA_CUDA_PTX)
    list(APPEND CERTA_GENCODE -gencode=arch=compute_${CERTA_CUDA_PTX},code=compute_${CERTA_CUDA_PTX})
    string(APPEND CERTA_ARCHITECTURE_TEXT " and PTX for compute_${CERTA_CUDA_PTX}")
  endif()
endif()
configure_file(src/cuda/build.hpp.in generated/cuda/build.hpp @ONLY)

# Embeds the kernels of SOURCE in TARGET as SYMBOL. Further arguments go to nvcc.
function(certa_kernels target symbol source)
  set(image "")
  if(CERTA_HAS_CUDA)
    string(MAKE_C_IDENTIFIER ${symbol} label)
    set(image ${CMAKE_CURRENT_BINARY_DIR}/${label}.fatbin)
    add_custom_command(
      OUTPUT ${image}
      COMMAND ${CERTA_NVCC} -fatbin -std=c++20 --expt-relaxed-constexpr -Werror all-warnings ${CERTA_GENCODE} ${ARGN}
              -I${PROJECT_SOURCE_DIR}/src -MD -MF ${image}.d -o ${image} ${CMAKE_CURRENT_SOURCE_DIR}/${source}
      DEPENDS ${source}
      DEPFILE ${image}.d
      COMMENT "Building CUDA kernels ${symbol}"
      VERBATIM)
  endif()
  certa_embed(${target} ${symbol} "${image}")
endfunction()
