# Compiles the sources of each of TARGET's components as one file, so that their headers are parsed once. A component is
# a folder such as src/pricing, src/arrays/fft or tests/io, with its subfolders. Its cuda/ is compiled apart, since
# that may reuse the names of its cpu/. CMake leaves out a source that has options of its own.
function(certa_compile_components_as_units target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                        UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${source} is_generated)
    if(NOT is_generated)
      cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE relative)
      string(REGEX MATCH "^(src/arrays|[^/]+)/[^/]+" component ${relative})
      if(relative MATCHES "^${component}/cuda/")
        string(APPEND component /cuda)
      endif()
      string(MAKE_C_IDENTIFIER ${component} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# GCC spends a quarter of its time on such large files in collecting garbage, which it now puts off until it holds 1.5 GB.
if(CERTA_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(--param=ggc-min-heapsize=1500000)
endif()

# The same, if CERTA_UNITY is on. That suits a build from nothing, as in CI, but makes a small edit slow to rebuild.
function(certa_unity target)
  if(CERTA_UNITY)
    certa_compile_components_as_units(${target})
  endif()
endfunction()
