certa_require(benchmark libbenchmark-dev benchmark/benchmark.h benchmark benchmark_main)
certa_require(quantlib libquantlib0-dev ql/quantlib.hpp QuantLib)

file(GLOB benchmark_sources CONFIGURE_DEPENDS *.cpp)
add_executable(certa_peers ${benchmark_sources})
target_link_libraries(certa_peers PRIVATE certa::certa certa_internals deps::benchmark deps::quantlib OpenMP::OpenMP_CXX)
