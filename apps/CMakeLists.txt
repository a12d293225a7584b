file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER command_sources EXCLUDE REGEX "_main\\.cpp$")
add_executable(certa ${command_sources})
if(WIN32)
  target_sources(certa PRIVATE cli/windows_main.cpp ${PROJECT_SOURCE_DIR}/bindings/bridge/server.cpp)
  target_link_options(certa PRIVATE -municode)
else()
  target_sources(certa PRIVATE cli/linux_main.cpp)
  certa_cuda_source(certa cli/bench/cub.cu)
  add_dependencies(certa certa_blas)
endif()
target_compile_definitions(certa PRIVATE CERTA_VERSION="${PROJECT_VERSION}")
target_link_libraries(certa PRIVATE certa::certa certa_internals deps::cli11 deps::json)
# Command lines and JSON gain nothing from optimisation, and take long to optimise.
target_compile_options(certa PRIVATE -O0)
# The linker keeps the first copy of an inline function. The library comes first, so that it keeps its optimised ones.
target_link_options(certa PRIVATE -Wl,--whole-archive,$<TARGET_FILE:certa_library>,--no-whole-archive)
target_precompile_headers(certa PRIVATE <fmt/format.h> <nlohmann/json.hpp> <complex> <filesystem> <functional> <optional>)
set_source_files_properties(cli/commands/price/book_reader.cpp cli/commands/price/price.cpp cli/bench/algebra_rows.cpp cli/bench/primitive_rows.cpp cli/bench/finance_rows.cpp cli/bench/rates.cpp
                            PROPERTIES COMPILE_OPTIONS $<IF:$<BOOL:${CERTA_SANITIZE}>,-O0,-O2> SKIP_PRECOMPILE_HEADERS ON)
# The fuzz targets link these on their own.
set_property(SOURCE cli/arguments.cpp cli/commands/mersenne/cudalucas_settings.cpp cli/progress.cpp cli/windows_main.cpp
             ${PROJECT_SOURCE_DIR}/bindings/bridge/server.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
certa_unity(certa)
certa_kernels(certa certa::cli::kernel_image cli/bench/baselines.cu)
add_dependencies(certa certa_shared)
