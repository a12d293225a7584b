# Static Windows builds of the libraries that certa links, from Debian's sources in the folder SOURCES. Only the parts
# that certa calls are compiled. The headers are those of the Linux packages, which have the same versions.
cmake_minimum_required(VERSION 3.22)
project(certa_windows_dependencies LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)
add_compile_options(-O2 -DNDEBUG -w)

# The library NAME, from the source package PACKAGE and its files that match the further arguments.
function(static_library name package)
  file(GLOB folder ${SOURCES}/${package}-*)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  file(GLOB sources ${ARGN})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${folder} ${folder}/include)
  install(TARGETS ${name} ARCHIVE DESTINATION lib)
endfunction()

static_library(csv libcsv libcsv.c)
static_library(fmt fmtlib src/format.cc)
static_library(hwy highway hwy/aligned_allocator.cc hwy/per_target.cc hwy/targets.cc)
static_library(hwy_contrib highway hwy/contrib/sort/vqsort.cc hwy/contrib/sort/vqsort_128a.cc
               hwy/contrib/sort/vqsort_[iu]32a.cc hwy/contrib/sort/vqsort_[iu]64a.cc)
target_compile_definitions(hwy_contrib PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)")
# The sort would open a provider of cryptography at each call, to seed its choice of pivots. This takes the clock instead.
target_compile_definitions(hwy_contrib PRIVATE VQSORT_SECURE_SEED=0)
# Otherwise GCC 15 copies a constant table to the stack in the innermost loop of the sort.
target_compile_options(hwy_contrib PRIVATE -fmerge-all-constants)
static_library(nettle nettle md5.c md5-compress.c memxor.c sha3.c sha3-256.c sha3-permute.c write-le*.c)
# Nettle's configure script would supply this header.
file(WRITE ${PROJECT_BINARY_DIR}/nettle/config.h "#define HAVE_NATIVE_64_BIT 1\n#define UNUSED\n")
target_include_directories(nettle PRIVATE ${PROJECT_BINARY_DIR}/nettle)
target_compile_definitions(nettle PRIVATE HAVE_CONFIG_H)
static_library(z zlib adler32.c compress.c crc32.c deflate.c inf*.c trees.c zutil.c)

file(WRITE ${PROJECT_BINARY_DIR}/toml.cpp "#define TOML_HEADER_ONLY 0\n#define TOML_IMPLEMENTATION\n#include <toml++/toml.h>\n")
add_library(tomlplusplus STATIC ${PROJECT_BINARY_DIR}/toml.cpp)
target_include_directories(tomlplusplus PRIVATE ${CMAKE_INSTALL_PREFIX}/include)
install(TARGETS tomlplusplus ARCHIVE DESTINATION lib)

add_library(gtest STATIC /usr/src/googletest/googletest/src/gtest-all.cc)
add_library(gmock STATIC /usr/src/googletest/googlemock/src/gmock-all.cc)
foreach(name gtest gmock)
  target_include_directories(${name} PRIVATE ${CMAKE_INSTALL_PREFIX}/include /usr/src/googletest/googletest
                             /usr/src/googletest/googlemock)
  target_compile_options(${name} PRIVATE -O0)
  install(TARGETS ${name} ARCHIVE DESTINATION lib)
endforeach()

foreach(option BUILD_DOC BUILD_EXAMPLES BUILD_REGRESS BUILD_SHARED_LIBS BUILD_TOOLS ENABLE_BZIP2 ENABLE_COMMONCRYPTO
        ENABLE_GNUTLS ENABLE_LZMA ENABLE_MBEDTLS ENABLE_OPENSSL ENABLE_WINDOWS_CRYPTO)
  set(${option} OFF CACHE BOOL "")
endforeach()
set(ZLIB_INCLUDE_DIR ${CMAKE_INSTALL_PREFIX}/include)
set(ZLIB_LIBRARY ${PROJECT_BINARY_DIR}/libz.a)
file(GLOB libzip ${SOURCES}/libzip-*)
add_subdirectory(${libzip} libzip)
target_compile_options(zip PRIVATE -Wno-incompatible-pointer-types)
