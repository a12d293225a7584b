# What every user of the library needs.
add_library(certa_public INTERFACE)
target_compile_features(certa_public INTERFACE cxx_std_20)
target_compile_definitions(certa_public INTERFACE $<$<BOOL:${WIN32}>:CERTA_BUILDING>)
target_include_directories(certa_public INTERFACE ${PROJECT_SOURCE_DIR}/include)
if(CERTA_SANITIZE)
  target_compile_options(certa_public INTERFACE ${sanitize} -D_GLIBCXX_ASSERTIONS)
  target_link_options(certa_public INTERFACE ${sanitize})
endif()

# What certa's own programs need in order to see its insides.
add_library(certa_internals INTERFACE)
target_include_directories(certa_internals INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/apps
                           ${PROJECT_SOURCE_DIR}/bindings ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(certa_internals INTERFACE certa_public deps::fmt deps::gmp deps::highway)
# SSSE3 and SSE4 add little to the scalar fallback, and much to the build.
target_compile_definitions(certa_internals INTERFACE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)")

add_library(certa_dependencies INTERFACE)
target_link_libraries(certa_dependencies INTERFACE deps::boost deps::csv deps::json deps::nettle deps::pocketfft deps::toml
                      deps::zip deps::zlib Threads::Threads ${CMAKE_DL_LIBS})

include(${PROJECT_SOURCE_DIR}/cmake/Sources.cmake)

add_library(certa_library STATIC)
add_library(certa::certa ALIAS certa_library)
set_target_properties(certa_library PROPERTIES OUTPUT_NAME certa_static)
target_link_libraries(certa_library PUBLIC certa_public PRIVATE certa_internals certa_dependencies)

# Each component lists its own sources and kernels. The C interface is part of the library too.
file(GLOB components CONFIGURE_DEPENDS */sources.cmake */*/sources.cmake ${PROJECT_SOURCE_DIR}/bindings/capi/sources.cmake)
foreach(component IN LISTS components)
  include(${component})
endforeach()

foreach(kind IN LISTS certa_source_kinds)
  get_target_property(sources certa_${kind} SOURCES)
  if(NOT sources)
    target_sources(certa_${kind} PRIVATE base/embedded.hpp)
    set_target_properties(certa_${kind} PROPERTIES LINKER_LANGUAGE CXX)
  endif()
  target_sources(certa_library PRIVATE $<TARGET_OBJECTS:certa_${kind}>)
endforeach()
certa_unity(certa_plain)

if(CERTA_SANITIZE)
  # These checks keep every SIMD temporary in memory, which costs a hundredfold.
  get_target_property(sources certa_simd_fused SOURCES)
  get_target_property(exact_sources certa_simd_exact SOURCES)
  set(lighter_checks -fno-sanitize-address-use-after-scope -fno-sanitize=null,alignment,object-size,pointer-overflow,vptr)
  list(FILTER sources EXCLUDE REGEX "pocketfft")
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS -O2 ${lighter_checks})
  set_property(SOURCE ${exact_sources} APPEND PROPERTY COMPILE_OPTIONS -O1)
  # This file flattens every formula into one function, which takes minutes to optimise with the checks in it.
  set_property(SOURCE ${CMAKE_CURRENT_SOURCE_DIR}/arrays/lazy/cpu/blocks.cpp APPEND PROPERTY COMPILE_OPTIONS -O0 -Wno-invalid-pch)
  # A precompiled header would bring back the flags that it was made with.
  set_target_properties(certa_simd_fused PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
endif()

# It is never unloaded, as its threads outlive the calls that started them. On Windows it pins itself, and exports only
# the C interface, since each compiler there has a C++ interface of its own.
if(WIN32)
  add_library(certa_shared SHARED ${CERTA_EXPORTS})
  set_target_properties(certa_shared PROPERTIES PREFIX "" IMPORT_PREFIX "" IMPORT_SUFFIX .lib
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  # The library needs OpenBLAS beside it, in the build folder as in a package.
  file(COPY ${CERTA_WINDOWS_TOOLS}/python/Library/bin/openblas.dll ${CERTA_WINDOWS_TOOLS}/python/vcruntime140.dll
       DESTINATION ${PROJECT_BINARY_DIR}/bin)
else()
  add_library(certa_shared SHARED exports.map)
  target_link_options(certa_shared PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map -Wl,--no-undefined
                      -Wl,-z,nodelete)
endif()
target_link_libraries(certa_shared PRIVATE -Wl,--whole-archive $<TARGET_FILE:certa_library> -Wl,--no-whole-archive certa::certa)
set_target_properties(certa_shared PROPERTIES OUTPUT_NAME certa SOVERSION ${PROJECT_VERSION_MAJOR} LINKER_LANGUAGE CXX
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
